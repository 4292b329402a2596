"""S3 under the IAM policies, credentials and other stores with which Terraform works.

moto enforces none of these, so a front to it does.
"""

import hashlib
import json
import re
from urllib.parse import parse_qsl

import pytest
from aws import point_at
from sandbox import DOCTOR, NEW, OLD, rules, s3_backend_block, write
from services.s3 import refusal
from services.server import Reply, md5

FIX = ["fix", "--yes", "--remote", "--select", "state-legacy"]
ACCOUNT = "123456789012"
ROLE = f"arn:aws:iam::{ACCOUNT}:role/r"


def repairs(box, s3, more="", release="1.15.5"):
    """Repairs the state, and has Terraform write it too under the same conditions."""
    write(box.work, {"main.tf": s3.block(more)})
    report = box.doctor(*FIX)
    assert (s3.get(), s3.is_locked()) == (NEW, False)

    ours, s3.requests = s3.requests, []
    box.terraform(release, "init")
    box.terraform(release, "state", "rm", "null_resource.one")
    return report, ours


def forms(requests, action):
    return [
        dict(parse_qsl(request.body.decode())) for request in requests if f"Action={action}&".encode() in request.body
    ]


def sign_out(box):
    del box.env["AWS_ACCESS_KEY_ID"], box.env["AWS_SECRET_ACCESS_KEY"]


def test_terraforms_documented_policy_is_enough(box, moto, s3):
    s3.put(OLD, Tagging="a=b")

    def policy(request):
        listed = moto.s3.list_objects_v2(Bucket=s3.bucket, Prefix="app.tflock")
        is_absent = request.method == "GET" and request.path.endswith(".tflock") and not listed["KeyCount"]
        if is_absent or any(word in request.target for word in ("tagging", "acl", "prefix=env")):
            return refusal(403, "AccessDenied")

    s3.hook = policy
    write(box.work, {"main.tf": s3.block("use_lockfile = true")})
    plan = box.run(DOCTOR, "plan", "--remote", ok=1)
    for words in (
        "tags may not be read",
        "ACL may not be read",
        "only its default workspace",
        ".tflock file was denied",
    ):
        assert words in plan.stdout + plan.stderr
    repairs(box, s3, "use_lockfile = true")


def test_tags_that_may_not_be_written_and_grants_are_named(box, s3):
    s3.put(OLD, Tagging="a=b", ACL="public-read")
    s3.hook = lambda request: refusal(403, "AccessDenied") if "x-amz-tagging" in request.headers else None

    report, _ = repairs(box, s3)
    [change] = report["changes"]
    assert "grants in its ACL are lost" in " ".join(change["notes"]) and "tags were lost" in change["outcome"][0]


@pytest.mark.parametrize(("release", "key"), [("1.5.7", "test"), ("1.15.5", "TEAMKEY")])
def test_the_roots_release_decides_between_a_profile_and_the_environment(box, s3, release, key):
    s3.put(OLD)
    write(box.home, {".aws/credentials": "[team]\naws_access_key_id = TEAMKEY\naws_secret_access_key = s\n"})
    write(box.work, {"main.tf": s3.block('profile = "team"'), ".terraform-version": release})

    notes = " ".join(box.doctor(*FIX)["changes"][0]["notes"])
    assert ("keys in the environment" in notes) == (key == "test") and "`team`" in notes and ACCOUNT in notes
    box.terraform(release, "init")
    assert {request.headers["authorization"].split("=")[1].split("/")[0] for request in s3.requests} == {key}


def has_two_checksums(request):
    return "content-md5" in request.headers and any(name.startswith("x-amz-checksum-") for name in request.headers)


STORES = {
    "Spaces": lambda request: (
        refusal(412, "PreconditionFailed") if '"' in request.headers.get("if-match", "") else None
    ),
    "B2": lambda request: refusal(501, "NotImplemented") if "if-match" in request.headers else None,
    "R2": lambda request: refusal(400, "InvalidRequest") if has_two_checksums(request) else None,
}


@pytest.mark.parametrize("store", STORES)
def test_other_stores(box, s3, store):
    s3.put(OLD)
    s3.hook = STORES[store]
    repairs(box, s3, "use_lockfile = true")


def test_a_write_goes_without_its_condition_only_under_a_lock_and_if_nothing_changed(box, s3):
    s3.put(OLD)
    s3.hook = STORES["B2"]
    write(box.work, {"main.tf": s3.block()})
    box.doctor(*FIX, "--lock=false", ok=2)
    assert s3.get() == OLD

    s3.hook = lambda request: (s3.is_write(request) and s3.put(b"theirs")) or STORES["B2"](request)
    box.doctor(*FIX, ok=2)
    assert s3.get() == b"theirs"


def test_the_backends_kms_key_replaces_an_older_encryption(box, moto, s3):
    s3.put(OLD, ServerSideEncryption="AES256")
    write(box.work, {"main.tf": s3.block('encrypt = true\nkms_key_id = "alias/states"')})

    box.doctor(*FIX)
    assert moto.s3.head_object(Bucket=s3.bucket, Key="app")["SSEKMSKeyId"] == "alias/states"


def test_a_role_is_assumed_with_what_terraform_sends(box, s3):
    s3.put(OLD)
    more = 'source_identity = "ann"\ntags = { a = "b" }\ntransitive_tag_keys = ["a"]\nduration = "1h30m"'
    _, ours = repairs(box, s3, f'assume_role = {{\nrole_arn = "{ROLE}"\nsession_name = "ci"\n{more}\n}}')
    assert forms(ours, "AssumeRole")[0] == forms(s3.requests, "AssumeRole")[0]


@pytest.mark.parametrize("place", ["the block", "the environment"])
def test_web_identity_uses_the_blocks_sts_endpoint(box, s3, place):
    s3.put(OLD)
    sign_out(box)
    box.env |= dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS", "AWS_STS_ENDPOINT"), "http://127.0.0.1:9")
    write(box.work, {"token": "a-job-token"})

    more = f'endpoints = {{ sts = "{s3.url}" }}\n'
    if place == "the block":
        more += f'assume_role_with_web_identity = {{\nrole_arn = "{ROLE}"\nweb_identity_token_file = "token"\n}}'
    else:
        box.env |= {"AWS_ROLE_ARN": ROLE, "AWS_WEB_IDENTITY_TOKEN_FILE": str(box.work / "token")}
    _, ours = repairs(box, s3, more)
    assert forms(ours, "AssumeRoleWithWebIdentity")[0]["WebIdentityToken"] == "a-job-token"


def test_a_profile_from_aws_login(box, s3):
    s3.put(OLD)
    sign_out(box)
    session = f"arn:aws:iam::{ACCOUNT}:user/ann"
    keys = {"accessKeyId": "LOGINKEY", "secretAccessKey": "s", "sessionToken": "t", "accountId": ACCOUNT}
    cached = {"accessToken": keys | {"expiresAt": "2999-01-01T00:00:00Z"}, "tokenType": "aws_sigv4", "clientId": "c"}
    cached |= {"refreshToken": "r", "idToken": "i", "dpopKey": "k"}
    cache = f".aws/login/cache/{hashlib.sha256(session.encode()).hexdigest()}.json"
    write(box.home, {".aws/config": f"[profile ann]\nlogin_session = {session}\n", cache: json.dumps(cached)})

    _, ours = repairs(box, s3, 'profile = "ann"')
    assert all("LOGINKEY" in request.headers["authorization"] for request in ours)


@pytest.mark.parametrize("bundle", ["custom_ca_bundle", "AWS_CA_BUNDLE"])
@pytest.mark.parametrize("proxy", ["https_proxy", "http_proxy"])
def test_a_proxy_and_a_certificate_authority(box, s3, pki, bundle, proxy):
    s3.put(OLD)
    point_at(box, "https://all.aws.test")
    if proxy == "http_proxy":
        del box.env["HTTPS_PROXY"]
    write(box.work, {"main.tf": s3.block(f'{proxy} = "{s3.url}"')})
    box.env["AWS_MAX_ATTEMPTS"] = "1"
    box.doctor(*FIX, ok=2)

    box.env["AWS_CA_BUNDLE"] = str(write(box.base, {"bad.pem": pki.ca.read_text().replace("MII", "AAA")}) / "bad.pem")
    assert "CA bundle" in box.doctor(*FIX, ok=2)["failures"][0]["message"]

    if bundle == "AWS_CA_BUNDLE":
        box.env[bundle] = str(pki.ca)
    repairs(box, s3, f'{proxy} = "{s3.url}"\n' + (f'{bundle} = "{pki.ca}"' if bundle.islower() else ""))


@pytest.mark.parametrize("rule", ['allowed_account_ids = ["111111111111"]', f'forbidden_account_ids = ["{ACCOUNT}"]'])
def test_an_account_that_the_backend_rules_out_is_not_touched(box, s3, rule):
    s3.put(OLD)
    write(box.work, {"main.tf": s3.block(rule)})

    assert rule.split()[0] in box.doctor(*FIX, ok=2)["failures"][0]["message"] and len(s3.requests) == 1
    assert "account ID" in box.terraform("1.15.5", "init", ok=1).stderr
    repairs(box, s3, f'allowed_account_ids = ["{ACCOUNT}"]')


def test_roots_that_share_a_key_share_every_lock_and_digest(box, moto, s3):
    second = f"{s3.bucket}-second"
    moto.create(second)
    with_file = f'use_lockfile = true\nendpoints = {{ s3 = "{s3.url}/" }}'
    s3.put(OLD)
    write(box.work, {"a/main.tf": s3_backend_block(s3.bucket, "app", with_file), "b/main.tf": s3.block()})
    write(box.work, {"c/main.tf": s3_backend_block(s3.bucket, "app", f'dynamodb_table = "{second}"')})
    lock = {"LockID": {"S": f"{s3.bucket}/app"}}
    digest = {"LockID": {"S": f"{s3.bucket}/app-md5"}, "Digest": {"S": md5(OLD).hex()}}
    moto.dynamodb.put_item(TableName=second, Item=digest)

    for table in (s3.bucket, second):
        moto.dynamodb.put_item(TableName=table, Item=lock | {"Info": {"S": '{"ID": "1", "Who": "ann"}'}})
        assert "locked by ann" in box.doctor(*FIX, ok=2)["failures"][0]["message"] and s3.get() == OLD
        moto.dynamodb.delete_item(TableName=table, Key=lock)

    box.doctor(*FIX)
    for root in "abc":
        box.terraform("1.15.5", "init", cwd=root)
        assert "null_resource.one" in box.terraform("1.15.5", "state", "list", cwd=root).stdout

    moto.dynamodb.put_item(TableName=second, Item=digest)
    assert "s3-digest-mismatch" in rules(box.doctor("scan", "--remote", ok=1))


@pytest.mark.parametrize(
    ("argument", "host"),
    [
        ("use_fips_endpoint", "s3-fips.us-east-1.amazonaws.com"),
        ("use_dualstack_endpoint", "s3.dualstack.us-east-1.amazonaws.com"),
    ],
)
def test_the_other_endpoints_of_aws(box, s3, argument, host):
    asked = []
    s3.impersonates = asked.append
    box.env = {name: value for name, value in box.env.items() if "ENDPOINT" not in name}
    box.env |= {"HTTPS_PROXY": s3.url, "AWS_MAX_ATTEMPTS": "1"}
    write(box.work, {"main.tf": s3_backend_block(s3.bucket, "app", f"{argument} = true")})

    box.doctor("scan", "--remote", ok=2)
    assert set(asked) == {f"{host}:443"}


def test_a_named_endpoint_wins_over_fips(box, s3):
    s3.put(OLD)
    box.env = {name: value for name, value in box.env.items() if "ENDPOINT" not in name}
    endpoints = ", ".join(f'{service} = "{s3.url}"' for service in ("s3", "dynamodb", "sts", "iam"))

    repairs(box, s3, f"use_fips_endpoint = true\nendpoints = {{ {endpoints} }}", "1.13.5")


def test_the_metadata_service_is_the_one_that_the_backend_names_or_none(box, s3):
    keys = {"Code": "Success", "AccessKeyId": "MACHINE", "SecretAccessKey": "s", "Token": "t"}
    keys["Expiration"] = "2099-01-01T00:00:00Z"
    answers = {"token": b"token", "": b"role", "role": json.dumps(keys).encode()}

    def metadata(request):
        if request.path.startswith("/latest/"):
            name = request.path.rpartition("/")[2]
            return Reply(200, answers.get(name, b""), {"x-aws-ec2-metadata-token-ttl-seconds": "21600"})
        return None

    sign_out(box)
    s3.hook = metadata
    s3.put(OLD)
    # Whatever went wrong, the usual address would not be asked.
    box.env |= {"AWS_EC2_METADATA_DISABLED": "false", "AWS_EC2_METADATA_SERVICE_ENDPOINT": s3.url}
    write(box.work, {"main.tf": s3.block()})
    assert "no AWS credentials" in box.doctor(*FIX, ok=2)["failures"][0]["message"] and not s3.requests

    box.env["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = box.env["HTTP_PROXY"]
    block = s3.block
    s3.block = lambda more: re.sub(r"skip_metadata_api_check *= true", "", block(more))
    _, ours = repairs(box, s3, f'ec2_metadata_service_endpoint = "{s3.url}"')
    assert "MACHINE" in ours[-1].headers["authorization"]


def test_an_endpoint_for_single_sign_on_is_refused_by_name(box, s3):
    write(box.work, {"main.tf": s3.block(f'endpoints = {{ sso = "{s3.url}" }}')})

    assert "`endpoints.sso` is not supported" in json.dumps(box.doctor("scan", "--remote")) and not s3.requests


def test_a_key_with_dots_is_sent_as_it_is(box, s3):
    write(box.work, {"main.tf": s3_backend_block(s3.bucket, "./a/../app")})

    box.doctor("scan", "--remote", ok=None)
    assert f"/{s3.bucket}/./a/../app" in [request.path for request in s3.requests]


def test_a_hundred_accounts_fit_into_256_open_files(box, moto, s3, pki):
    box.env |= {"HTTPS_PROXY": s3.url, "AWS_CA_BUNDLE": str(pki.ca)}
    for number in range(100):
        moto.s3.put_object(Bucket=s3.bucket, Key=str(number), Body=OLD)
        hosts = ", ".join(f'{service} = "https://{service}-{number}.aws.test"' for service in ("s3", "dynamodb", "sts"))
        more = f'dynamodb_table = "{s3.bucket}"\nendpoints = {{ {hosts} }}\n'
        more += f'access_key = "KEY{number}"\nsecret_key = "s"'
        write(box.work, {f"{number}/main.tf": s3_backend_block(s3.bucket, str(number), more)})

    report = json.loads(box.run("prlimit", "--nofile=256", DOCTOR, *FIX, "--format", "json").stdout)
    assert len(report["changes"]) == 100
