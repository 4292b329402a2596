"""States in moto's S3 and DynamoDB, judged by real releases. moto checks neither signatures nor checksums."""

import base64
import hashlib
import json
import re
import signal
import threading
from pathlib import Path

import pytest
from aws import Refusal, point_at
from sandbox import (
    DOCTOR,
    MOTO_SETTINGS,
    NEW,
    OLD,
    RESOURCE,
    backend_block,
    binary,
    entry,
    rules,
    s3_backend_block,
    state,
    tool,
    write,
)

KEY = "app/terraform.tfstate"
RESOURCES = RESOURCE + 'resource "null_resource" "zero" { count = 0 }\n'


def backend(bucket, more=""):
    """The backend for the state at `KEY`, locked in the table that has the bucket's name."""
    return s3_backend_block(bucket, KEY, f'dynamodb_table = "{bucket}"\n{more}')


def md5(data):
    return hashlib.md5(data).hexdigest()


class Stored:
    """One state in moto, and its items."""

    def __init__(self, moto, bucket, key=KEY):
        self.moto, self.bucket, self.key, self.url = moto, bucket, key, f"s3://{bucket}/{key}"
        self.fix = ["fix", self.url, "--yes", "--dynamodb-table", bucket, "--use-lockfile"]

    def put(self, data, digest=True, **options):
        self.moto.s3.put_object(Bucket=self.bucket, Key=self.key, Body=data, **options)
        if digest:
            self.put_item("-md5", Digest=md5(data))
        return self

    def put_item(self, ending, **attributes):
        item = {"LockID": f"{self.bucket}/{self.key}{ending}", **attributes}
        self.moto.dynamodb.put_item(TableName=self.bucket, Item={name: {"S": value} for name, value in item.items()})

    def get(self):
        return self.moto.s3.get_object(Bucket=self.bucket, Key=self.key)

    def body(self):
        return self.get()["Body"].read()

    def digest(self):
        key = {"LockID": {"S": f"{self.bucket}/{self.key}-md5"}}
        return self.moto.dynamodb.get_item(TableName=self.bucket, Key=key).get("Item", {}).get("Digest", {}).get("S")

    def locks(self):
        items = [item["LockID"]["S"] for item in self.moto.dynamodb.scan(TableName=self.bucket)["Items"]]
        objects = [found["Key"] for found in self.moto.s3.list_objects_v2(Bucket=self.bucket).get("Contents", [])]
        return [name for name in items if not name.endswith("-md5")] + [key for key in objects if ".tflock" in key]


@pytest.fixture
def stored(moto, bucket):
    return Stored(moto, bucket)


@pytest.mark.parametrize("target", ["1.5.7", "1.15.5"])
@pytest.mark.parametrize("route", ["fix --remote", "a prefix", "printed commands"])
def test_two_workspaces_fail_before_and_plan_nothing_after(box, bucket, stored, target, route):
    write(box.work, {"main.tf": backend(bucket) + RESOURCES})
    box.apply_with_0_12(("dev",))
    assert "Invalid legacy provider address" in box.terraform(target, "init", ok=1).stderr
    assert box.doctor("scan")["roots"][0]["status"] == "not-checked"
    report = box.doctor("plan", "--remote", ok=1)
    assert [change["path"] for change in report["changes"]] == [stored.url, f"s3://{bucket}/env:/dev/{KEY}"]
    if route == "printed commands":
        box.shell("\n".join(command for change in report["changes"] for command in change["commands"]), target)
    else:
        where = ["--remote"] if route == "fix --remote" else [f"s3://{bucket}/", "--dynamodb-table", bucket]
        box.doctor("fix", "--yes", *where)
    assert box.doctor("scan", "--remote")["roots"][0]["status"] == "ready" and stored.locks() == []
    for workspace in ("default", "dev"):
        box.env["TF_WORKSPACE"] = workspace
        box.plans_nothing(target)


@pytest.mark.parametrize("target", ["1.5.7", "1.15.5"])
def test_a_terragrunt_unit(box, moto, bucket, target):
    root = f"""
        locals {{ bucket = get_env("STATE_BUCKET") }}
        remote_state {{
          backend      = "s3"
          generate     = {{ path = "backend.tf", if_exists = "overwrite" }}
          config = {{
            bucket         = local.bucket
            dynamodb_table = local.bucket
            key            = "${{path_relative_to_include()}}/terraform.tfstate"
            {MOTO_SETTINGS}
          }}
        }}"""
    unit = 'include "root" { path = find_in_parent_folders("root.hcl") }\nterraform { source = "../../modules//app" }\n'
    write(box.work, {"root.hcl": root, "live/app/terragrunt.hcl": unit, "modules/app/main.tf": RESOURCES})
    old = state(entry("provider.null"), entry("provider.null", "zero", 0), writer="0.12.31").encode()
    stored = Stored(moto, bucket, "live/app/terraform.tfstate").put(old)
    box.env |= {
        "TG_TF_PATH": str(binary(target)),
        "TG_NON_INTERACTIVE": "true",
        "TG_NO_AUTO_PROVIDER_CACHE_DIR": "true",
    }
    del box.env["TF_CLI_ARGS"]
    assert "STATE_BUCKET" in json.dumps(box.doctor("scan", "--remote", "--select", "state-not-read")["findings"])
    box.env["STATE_BUCKET"] = bucket
    terragrunt = tool("terragrunt-1.0.6/bin", "terragrunt")
    assert "Invalid legacy provider address" in box.run(terragrunt, "init", cwd="live/app", ok=1).stderr
    box.env["PATH"] += f":{terragrunt.parent}"
    box.shell(box.doctor("plan", "--remote", ok=1)["changes"][0]["commands"][0], target)
    assert box.doctor("plan", "--remote")["changes"] == []
    stored.put(old)
    report = box.doctor("fix", "--yes", "--remote")
    assert [change["path"] for change in report["changes"]] == [stored.url]
    assert [root["path"] for root in report["roots"]] == ["live/app"]
    box.run(terragrunt, "init", cwd="live/app")
    box.run(terragrunt, "plan", "-detailed-exitcode", cwd="live/app")


def test_backend_config_files_pairs_and_the_pointer(box, bucket, stored):
    stored.put(OLD)
    write(box.work, {"main.tf": backend_block("s3", MOTO_SETTINGS)})
    assert "no `bucket`" in json.dumps(box.doctor("scan", "--remote")["findings"])
    write(box.work, {"b.hcl": f'bucket = "{bucket}"\n'})
    box.doctor("scan", "--remote", "--backend-config", "b.hcl", "--backend-config", f"key={KEY}", ok=1)
    box.terraform("1.15.5", "init", "-backend-config=b.hcl", f"-backend-config=key={KEY}", ok=1)
    assert "state-legacy-provider" in rules(box.doctor("scan", "--remote", ok=1))


def test_a_profile_and_a_role(box, bucket, stored, proxy):
    stored.put(OLD)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        del box.env[name]
    write(box.home, {".aws/credentials": "[team]\naws_access_key_id = TEAMKEY\naws_secret_access_key = s\n"})
    write(box.work, {"main.tf": backend(bucket)})
    assert "no AWS credentials" in box.doctor("scan", "--remote", ok=2)["failures"][0]["message"]
    role = 'assume_role = { role_arn = "arn:aws:iam::123456789012:role/r" }'
    write(box.work, {"main.tf": backend(bucket, f'profile = "team"\n{role}')})
    box.doctor("scan", "--remote", ok=1)
    assumed, *others = [request.headers["authorization"] for request in proxy.requests]
    assert "TEAMKEY" in assumed and "/sts/" in assumed and "TEAMKEY" not in others[-1]


@pytest.mark.parametrize(("target", "more"), [("1.5.7", ""), ("1.15.5", "use_lockfile = true")])
def test_our_lock_stops_terraform_and_ctrl_c_releases_it(box, moto, bucket, stored, proxy, target, more):
    write(box.work, {"main.tf": backend(bucket, more)})
    box.terraform(target, "init")
    stored.put(OLD)
    reached, resume = threading.Event(), threading.Event()

    def pause_before_the_write(request):
        if request.name == "GET tags" and stored.locks():
            reached.set()
            resume.wait(60)

    proxy.hook = pause_before_the_write
    fix = box.start(DOCTOR, "fix", "--yes", "--remote")
    assert reached.wait(60) and len(stored.locks()) == (2 if more else 1)
    point_at(box, moto.url)
    refusal = box.terraform(target, "state", "rm", "null_resource.one", ok=1).stderr
    assert "Error acquiring the state lock" in refusal and "terraform-doctor fix" in refusal
    fix.send_signal(signal.SIGINT)
    assert "stopping" in fix.stderr.readline()
    resume.set()
    assert "interrupted" in fix.communicate()[1] and fix.returncode == 2
    assert (stored.body(), stored.locks()) == (OLD, [])


@pytest.mark.parametrize(("target", "more"), [("1.5.7", ""), ("1.15.5", "use_lockfile = true")])
def test_terraforms_lock_stops_us(box, bucket, stored, target, more):
    write(box.work, {"main.tf": backend(bucket, more)})
    box.terraform(target, "init")
    stored.put(OLD)
    holder = box.start(binary(target), "state", "replace-provider", "--", "-/random", "hashicorp/random")
    while "Only 'yes'" not in holder.stdout.readline():
        assert holder.poll() is None
    report = box.doctor("fix", "--yes", "--remote", ok=2)
    assert "locked by" in report["failures"][0]["message"] and stored.body() == OLD
    holder.kill()
    holder.wait()
    unlock = next(f["help"] for f in report["findings"] if f["rule"] == "state-locked").split("\n")[1]
    waiting = box.start(DOCTOR, "fix", "--yes", "--remote", "--lock-timeout", "60s", "--select", "state-legacy")
    box.shell(unlock.replace("force-unlock", "force-unlock -force"), target)
    assert waiting.communicate() and waiting.returncode == 0 and stored.body() == NEW


def test_our_digest_is_the_one_in_terraforms_error(box, bucket, stored):
    write(box.work, {"main.tf": backend(bucket), "../edited.json": NEW})
    stored.put(OLD).put(NEW, digest=False)
    printed = box.terraform("1.15.5", "init", ok=1).stderr
    remote = box.doctor("digest", stored.url, "--dynamodb-table", bucket, ok=1)
    assert re.search(rf"Calculated checksum: +{remote['digest']}", printed) and remote["stored"] == md5(OLD)
    assert box.run(DOCTOR, "digest", "../edited.json").stdout == remote["digest"] + "\n"
    box.shell(box.doctor("digest", "../edited.json", "--config-dir", ".")["commands"][0])
    box.terraform("1.15.5", "init")


def test_a_mismatch_is_fixed_only_when_selected(box, stored):
    stored.put(b"lost").put(OLD, digest=False)
    report = box.doctor(*stored.fix, "--prune-empty", ok=1)
    assert report["changes"] == [] and "serial 8" in json.dumps(report["findings"])
    assert box.doctor(*stored.fix, "--ignore", "s3", ok=1)["changes"] == []
    assert box.doctor(*stored.fix, "--select", "s3", ok=1)["changes"] == []
    box.doctor(*stored.fix, "--select", "s3-digest-mismatch")
    assert (stored.body(), stored.digest()) == (OLD, md5(OLD))


@pytest.mark.parametrize("is_missing", [True, False])
def test_a_digest_that_outlived_its_object_is_deleted(box, moto, bucket, stored, is_missing):
    write(box.work, {"main.tf": backend(bucket)})
    stored.put(b"")
    if is_missing:
        moto.s3.delete_object(Bucket=bucket, Key=KEY)
    box.doctor("scan", "--remote", ok=1)
    report = box.run(DOCTOR, *stored.fix, "--select", "s3-digest-mismatch").stdout
    assert stored.digest() is None and report.endswith("\n1 file repaired, 0 failed.\n")
    box.terraform("1.15.5", "init")


def test_a_repair_keeps_what_a_plain_write_would_wipe(box, moto, bucket, proxy):
    stored = Stored(moto, bucket, "./odd key//é+%20.tfstate")
    properties = {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": "key-1", "Metadata": {"team": "web"}}
    stored.put(OLD, Tagging="cost%20centre=a%2Bb", ContentType="application/json", **properties)
    before = stored.get()
    [change] = box.doctor(*stored.fix)["changes"]
    after = stored.get()
    assert {name: after[name] for name in properties} == properties and after["Body"].read() == NEW
    assert moto.s3.get_object_tagging(Bucket=bucket, Key=stored.key)["TagSet"] == [
        {"Key": "cost centre", "Value": "a+b"}
    ]
    assert change["version_id"] == before["VersionId"] and change["digest"] == stored.digest() == md5(NEW)
    backup = Path(change["backup"])
    assert backup.read_bytes() == OLD and backup.stat().st_mode & 0o777 == 0o600
    assert backup.parent == box.home / ".local/share/terraform-doctor/backups" / bucket
    [put] = [request.headers for request in proxy.requests if request.name == "PUT state"]
    assert put["if-match"] == before["ETag"]
    assert put["x-amz-checksum-sha256"] == base64.b64encode(hashlib.sha256(NEW).digest()).decode()


def test_no_write_without_a_lock_unless_told(box, stored):
    stored.put(OLD, digest=False)
    for command in (["plan"], ["fix", "--yes"]):
        assert "--lock=false" in box.doctor(*command, stored.url, ok=2)["failures"][0]["message"]
    box.doctor("scan", stored.url, ok=1)
    assert stored.body() == OLD
    box.doctor("fix", stored.url, "--yes", "--lock=false")
    assert stored.body() == NEW


def test_a_prefix_is_listed_whole_and_states_are_told_by_content(box, moto, bucket):
    others = {f"p/logs/{number}": b"" for number in range(1001)} | {
        "p/a.json": b'{"version": 1}',
        "p/big": b"x" * (2 << 20),
    }
    for key, data in {
        **others,
        "p/z/no-ending": OLD,
        "p/cut": OLD[:500],
        "q/outside.tfstate": OLD,
        "p/a.tfstate.bak": OLD,
    }.items():
        moto.s3.put_object(Bucket=bucket, Key=key, Body=data)
    report = box.doctor("scan", f"s3://{bucket}/p/", ok=1)
    assert {finding["path"].split("/p/")[1] for finding in report["findings"]} == {"z/no-ending", "cut"}


SEQUENCE = [
    *["GET state", "GetItem digest", "GetItem lock", "GET tflock"],
    *["POST identity", "GET tags", "GET acl"],
    *["GET state", "PUT tflock", "PutItem lock", "GET state", "GetItem digest", "GET tags"],
    *["PUT state", "PutItem digest", "GET state", "GetItem digest"],
    *["GET tflock", "DELETE tflock", "DeleteItem lock"],
]


def test_the_write_sequence(box, stored, proxy):
    stored.put(OLD)
    box.doctor(*stored.fix)
    assert [request.name for request in proxy.requests] == SEQUENCE


@pytest.mark.parametrize("step", range(len(SEQUENCE)))
@pytest.mark.parametrize("kind", ["refused", "answer lost", "outage"])
def test_a_failure_at_any_request_loses_nothing(box, moto, bucket, stored, proxy, step, kind):
    stored.put(OLD)
    box.env["AWS_MAX_ATTEMPTS"] = "1"
    fails = lambda: len(proxy.requests) - 1 == step or kind == "outage" and len(proxy.requests) > step  # noqa: E731
    proxy.hook = lambda request: (
        Refusal(500, "InternalError", kind != "refused" and len(proxy.requests) - 1 == step) if fails() else None
    )
    report = box.doctor(*stored.fix, ok=None)
    said = " ".join(failure["message"] for failure in report["failures"])
    assert stored.body() in (OLD, NEW) and (
        said or (stored.body(), stored.digest(), stored.locks()) == (NEW, md5(NEW), [])
    )
    if stored.body() == NEW:
        assert [path.read_bytes() for path in box.home.rglob("*.backup")] == [OLD]
    if stored.digest() != md5(stored.body()):
        assert "ITS DIGEST WAS NOT" in said or "not known whether the write arrived" in said
    if stored.locks():
        assert "force-unlock" in said
        moto.s3.delete_object(Bucket=bucket, Key=f"{KEY}.tflock")
        moto.dynamodb.delete_item(TableName=bucket, Key={"LockID": {"S": f"{bucket}/{KEY}"}})
    proxy.hook = lambda request: None
    box.doctor(*stored.fix)
    assert (stored.body(), stored.digest(), stored.locks()) == (NEW, md5(NEW), [])


def test_the_command_that_finishes_the_job(box, stored, proxy):
    stored.put(OLD)
    proxy.hook = lambda request: Refusal(400, "AccessDeniedException") if request.name == "PutItem digest" else None
    message = box.doctor(*stored.fix, ok=2)["failures"][0]["message"]
    proxy.hook = lambda request: None
    box.shell(message.split("\n")[-1])
    assert stored.digest() == md5(NEW)


CAUSES = {
    "access denied": ("GET state", Refusal(403, "AccessDenied")),
    "expired": ("GET state", Refusal(400, "ExpiredToken")),
    "eu-west-2": ("GET state", Refusal(301, "PermanentRedirect")),
    "table does not exist": ("GetItem digest", Refusal(400, "ResourceNotFoundException")),
    "throttled": ("PUT state", Refusal(503, "SlowDown")),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_failure_names_its_cause_and_the_others_go_on(box, moto, bucket, proxy, cause):
    states = [Stored(moto, bucket, f"{name}.tfstate").put(OLD) for name in "ab"]
    name, refusal = CAUSES[cause]
    once = iter([refusal])
    proxy.hook = lambda request: next(once, None) if request.name == name else None
    box.env["AWS_MAX_ATTEMPTS"] = "1"
    [failure] = box.doctor("fix", f"s3://{bucket}/", "--yes", "--dynamodb-table", bucket, ok=2)["failures"]
    assert cause in failure["message"] and states[0].locks() == []
    assert [stored.body() for stored in states] == [OLD if stored.url == failure["path"] else NEW for stored in states]


@pytest.mark.parametrize("moment", ["PutItem lock", "PUT state"])
def test_an_object_that_changes_meanwhile_is_left_alone(box, stored, proxy, moment):
    stored.put(OLD)
    theirs = OLD.replace(b'"serial": 8', b'"serial": 20')
    proxy.hook = lambda request: (stored.put(theirs), None)[1] if request.name == moment else None
    assert "changed" in box.doctor(*stored.fix, ok=2)["failures"][0]["message"]
    assert (stored.body(), stored.digest(), stored.locks()) == (theirs, md5(theirs), [])


@pytest.mark.parametrize("shell", ["sh", "powershell"])
@pytest.mark.parametrize("meanwhile", ["nothing", "half an upload", "an apply", "a lock", "a lost write"])
def test_the_printed_upload_works_when_pasted(box, moto, bucket, shell, meanwhile):
    options = 'use_lockfile = true\nencrypt = true\nkms_key_id = "key-1"'
    stored = Stored(moto, bucket, f"env:/it's é/{KEY}").put(OLD)
    write(box.work, {"app/main.tf": backend(bucket, options), "down load.json": OLD})
    arguments = ["down load.json", "--config-dir", "app", "--workspace", "it's é", "--shell", shell]
    [script] = box.doctor("fix", "--yes", "--select", "state-legacy", *arguments)["changes"][0]["commands"]
    if meanwhile == "an apply":
        stored.put(OLD + b"\n")
    if meanwhile == "half an upload":
        stored.put(NEW, digest=False)
        meanwhile = "nothing"
    if meanwhile == "a lost write":
        stored.put_item("-md5", Digest=md5(b"newer"))
    if meanwhile == "a lock":
        stored.put_item("", Info='{"ID": "theirs"}')
    expected = (NEW, md5(NEW), []) if meanwhile == "nothing" else (stored.body(), stored.digest(), stored.locks())
    box.env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "LANG": "C.UTF-8"}
    box.env |= {
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    }
    interpreter = ["sh", "-c"] if shell == "sh" else [tool("powershell-7.6.6/bin", "pwsh"), "-NoProfile", "-Command"]
    result = box.run(*interpreter, script, ok=None)
    assert (result.returncode == 0) == (meanwhile == "nothing"), result.stderr
    assert (stored.body(), stored.digest(), stored.locks()) == expected
    assert meanwhile != "nothing" or stored.get()["SSEKMSKeyId"] == "key-1"
    assert meanwhile != "an apply" or "not the one that was repaired" in result.stderr


def test_an_upload_without_a_backend_keeps_the_objects_encryption(box, bucket, stored):
    stored.put(OLD, ServerSideEncryption="aws:kms", SSEKMSKeyId="key-2")
    write(box.work, {"saved.json": OLD.decode().replace("\n", "\r\n").encode("utf-16")})
    arguments = ["--s3-location", stored.url, "--dynamodb-table", bucket, "--out", "new.json"]
    [change] = box.doctor("fix", "saved.json", *arguments)["changes"]
    box.shell(change["commands"][0])
    assert stored.get()["SSEKMSKeyId"] == "key-2" and stored.digest() == md5(stored.body()) == change["digest"]


def test_a_local_run_makes_no_request(box, bucket, proxy):
    write(box.work, {"main.tf": backend(bucket), "old.tfstate": OLD})
    assert box.doctor("fix", "--yes", "--config-dir", ".", "--select", "state-legacy")["changes"][0]["commands"]
    assert proxy.requests == []


def test_the_commands_for_a_download_name_its_workspace(box, moto, bucket, stored):
    old = state(entry("provider.null")).encode()
    other = Stored(moto, bucket, f"env:/staging/{KEY}").put(old)
    stored.put(old)
    write(box.work, {"main.tf": backend(bucket) + RESOURCES, "../download": old})
    box.terraform("1.15.5", "init", ok=1)
    report = box.doctor("plan", "../download", "--config-dir", ".", "--workspace", "staging", ok=1)
    box.shell(report["changes"][0]["commands"][0])
    assert stored.body() == old != other.body()
    assert box.doctor("plan", stored.url, "--use-lockfile", ok=1)["changes"][0]["commands"] == []


def test_the_table_is_not_lost_to_other_options(box, bucket, stored):
    stored.put(OLD)
    write(box.work, {"main.tf": backend(bucket).replace(f'key = "{KEY}"', "")})
    box.doctor("fix", "--yes", stored.url, "--config-dir", ".", "--select", "state-legacy")
    assert (stored.body(), stored.digest()) == (NEW, md5(NEW))
    stored.put(OLD)
    write(box.work, {"main.tf": backend(bucket, "use_lockfile = true").replace(f'dynamodb_table = "{bucket}"', "")})
    box.terraform("1.15.5", "init", f"-backend-config=dynamodb_table={bucket}", ok=1)
    box.doctor("fix", "--yes", "--remote", "--backend-config", "region=us-east-1", "--select", "state-legacy")
    assert (stored.body(), stored.digest()) == (NEW, md5(NEW))
