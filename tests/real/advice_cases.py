"""For each rule, a root on which it fires, and what a user does who takes its help at its word.

A root is the rule's example where that can run. Otherwise it has the same fault, with the null provider standing in.
"""

import inspect
import itertools
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from aws import Moto
from killing import kill_at_write
from locks import DEMO, MAIN, PLATFORMS, lock_text, use_source
from pull_request import start_pull_request
from registry import Registry
from sandbox import (
    DOCTOR,
    LOCK,
    REPOSITORY,
    RESOURCE,
    TOFU,
    Files,
    Result,
    Sandbox,
    backend_block,
    binary,
    launcher,
    s3_backend_block,
    stock,
    terraform_block,
    write,
)
from schemas import requiring
from verifying import offer

STATE = "terraform.tfstate"
NULL = "registry.terraform.io/hashicorp/null"
CALL = 'module "m" {\n  source = "./m"\n}\n'
VENDORED = f"terraform.d/plugins/{DEMO}/1.0.0/linux_amd64/terraform-provider-demo_v1.0.0"
OTHER_HASH = "h1:Qn0cLrm7hZ8pXw2TtVb5yKJ1dUeA9sGf3oRiN6xEC4k="


@dataclass
class User:
    box: Sandbox
    rule: str
    words: str
    # The release that plans the result.
    release: str = "1.15.5"
    # The arguments of a scan.
    flags: tuple[str, ...] = ()
    # The folder of the root.
    root: str = "."
    help: str = ""

    def has(self, files: Files) -> None:
        write(self.box.work, files)

    def has_example(self, folder: str = "example") -> None:
        shutil.copytree(REPOSITORY / "testdata/rules" / self.rule / folder, self.box.work, dirs_exist_ok=True)

    def text(self, name: str) -> str:
        return (self.box.work / name).read_text()

    def edits(self, name: str, old: str, new: str) -> None:
        assert old in self.text(name)
        self.has({name: self.text(name).replace(old, new)})

    def terraform(self, *arguments: str, release: str | None = None) -> Result:
        return self.box.terraform(release or self.release, *arguments, cwd=self.root)

    def applied(self, files: Files, release: str | None = None, **versions: str) -> None:
        """Applies these files and those already there. What is left is a fresh checkout, and the state."""
        self.has(files)
        if release in ("0.11.14", "0.12.31"):
            self.box.init_before_0_13(release, **versions)
        else:
            self.terraform("init", release=release)
        self.terraform("apply", "-auto-approve", release=release)
        shutil.rmtree(self.box.work / self.root / ".terraform", ignore_errors=True)

    def findings(self) -> list[dict[str, Any]]:
        report = self.box.doctor("scan", *self.flags, ok=None)
        return [finding for finding in report["findings"] if finding["rule"] == self.rule]

    def reads(self, *flags: str) -> None:
        """Scans, and takes the help that has the case's words."""
        self.flags = flags
        helps = [finding["help"] or "" for finding in self.findings()]
        self.help = next((text for text in helps if self.words in text), "")
        assert self.help, f"{self.words!r} is not in {helps}"

    def quoted(self, pattern: str = "`(.*?)`") -> str:
        """The part of the help that is there to be copied."""
        found = re.search(pattern, self.help)
        assert found, self.help
        return found[1]

    def pastes(self, line: int = 1, ok: int | None = 0) -> Result:
        """Runs a printed command. There is no terminal, so `--yes` answers the question of `fix` or `restore`."""
        command = self.help.splitlines()[line]
        if command.startswith("terraform-doctor scan"):
            self.flags = tuple(command.split()[2:])
        return self.box.shell(re.sub("doctor (fix|restore)", r"\g<0> --yes", command), self.release, ok=ok)

    def follows(self, *flags: str) -> None:
        self.reads(*flags)
        self.pastes()

    def plans(self) -> dict[str, list[str]]:
        """The objects in a real plan, by action. One that is replaced is both deleted and created."""
        saved = str(self.box.base / "plan")
        self.terraform("init")
        self.terraform("plan", f"-out={saved}")
        planned = defaultdict(list)
        for resource in json.loads(self.terraform("show", "-json", saved).stdout).get("resource_changes", []):
            for action in resource["change"]["actions"]:
                planned[action].append(resource["address"])
        return planned

    def locked(self) -> list[str]:
        return re.findall(r'^  version += "(.*)"', self.text(LOCK), re.MULTILINE)


Follow = Callable[..., None]


@dataclass
class Case:
    rule: str
    # What the help must say for `follow` to be a reading of it.
    words: str
    follow: Follow
    # Whether the plan then destroys or replaces an object, which the help must say.
    destroys: bool
    # Whether the finding outlasts its help.
    stays: bool

    @property
    def fixtures(self) -> list[str]:
        return list(inspect.signature(self.follow).parameters)[1:]


CASES: list[Case] = []


def case(rule: str, words: str, destroys: bool = False, stays: bool = False) -> Callable[[Follow], Follow]:
    """Adds a case. The function gets a `User`, and the fixtures that its other parameters name."""

    def add(follow: Follow) -> Follow:
        CASES.append(Case(rule, words, follow, destroys, stays))
        return follow

    return add


def needs(source: str, version: str = "") -> str:
    """Code with one object of that provider."""
    name = source.split("/")[-1]
    constraint = f', version = "{version}"' if version else ""
    block = terraform_block(f'{name} = {{ source = "{source}"{constraint} }}')
    return block + f'resource "null_resource" "a" {{ provider = {name} }}\n'


def stand_in(user: User, address: str, *versions: str) -> None:
    for version in versions:
        stock(user.box.mirror, address, version, "null")


def publish(registry: Registry, *versions: str, **options: list[str]) -> None:
    for version in versions:
        registry.publish("acme/demo", version, launcher("null").encode(), **options)


def applied_with_one_hash(user: User, registry: Registry) -> None:
    publish(registry, "1.0.0")
    user.applied({"main.tf": MAIN})
    user.has({LOCK: lock_text([registry.releases["acme/demo"]["1.0.0"]["linux_amd64"]["h1"]])})


def in_s3(bucket: str, more: str = "") -> Files:
    return {"main.tf": s3_backend_block(bucket, "app.tfstate", more) + RESOURCE}


def verifying(user: User, depth: str) -> tuple[str, ...]:
    return (f"--verify={depth}", "--binary", str(binary(user.release)))


# States


@case("state-legacy-provider", "rewrite the address")
def written_by_0_12(user: User) -> None:
    user.applied({"main.tf": RESOURCE}, "0.12.31")
    user.follows()


@case("state-invalid-provider", f"write it with the address {NULL}")
def bare_address(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.edits(STATE, f'provider[\\"{NULL}\\"]', "hashicorp/null")
    user.follows()


@case("state-provider-mismatch", "move the state to it")
def changed_source(user: User) -> None:
    stand_in(user, "registry.terraform.io/acme/null", "2.1.2")
    user.applied({"main.tf": needs("hashicorp/null")})
    user.edits("main.tf", "hashicorp/null", "acme/null")
    user.follows("--mirror", str(user.box.mirror))


@case("state-provider-config-missing", 'provider block with alias = "eu" back', destroys=True)
def deleted_alias(user: User) -> None:
    provider = 'provider "null" {\n  alias = "eu"\n}\n'
    user.applied({"main.tf": RESOURCE + provider + 'resource "null_resource" "eu" { provider = null.eu }\n'})
    user.has({"main.tf": RESOURCE})
    user.reads()
    user.has({"main.tf": RESOURCE + provider})


NAMED = 'resource "null_resource" "NAME" {\n  triggers = { name = "db" }\n}\n'
MOVED = "moved {\n  from = null_resource.a\n  to   = null_resource.b\n}\n"


@case("state-would-destroy", "which this command writes")
def renamed_block(user: User) -> None:
    user.applied({"main.tf": NAMED.replace("NAME", "a")})
    user.has({"main.tf": NAMED.replace("NAME", "b")})
    user.follows()


@case("state-would-destroy", "add a `removed` block with `destroy = false`")
def deleted_block(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.has({"main.tf": ""})
    user.reads()
    user.has({"main.tf": "removed {\n  from = null_resource.a\n  lifecycle { destroy = false }\n}\n"})


@case("state-destroy-prevented", "to destroy it, turn `prevent_destroy` off", destroys=True)
def protected_instance(user: User) -> None:
    user.has_example("example-repaired")
    user.edits("main.tf", "count = 2", "count = 1")
    user.reads()
    user.edits("main.tf", "prevent_destroy = true", "prevent_destroy = false")


@case("duplicate-declaration", "delete one of the two")
def copied_block(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.has({"copy.tf": RESOURCE})
    user.reads()
    user.has({"copy.tf": ""})


@case("reference-undeclared", "did you mean")
def misspelt_reference(user: User) -> None:
    user.applied({"main.tf": RESOURCE + "locals {\n  region = 1\n  other  = local.region\n}\n"})
    user.edits("main.tf", "local.region", "local.regoin")
    user.reads()
    user.edits("main.tf", "local.regoin", user.quoted())


@case("refactoring-invalid", "declare it under its new address only")
def moved_and_still_declared(user: User) -> None:
    user.applied({"main.tf": NAMED.replace("NAME", "a")})
    user.has({"new.tf": NAMED.replace("NAME", "b") + MOVED})
    user.reads()
    user.has({"main.tf": ""})


@case("rename-without-moved", "add this block to the same module")
def renamed_in_a_pull_request(user: User) -> None:
    user.applied({"main.tf": NAMED.replace("NAME", "a")})
    start_pull_request(user.box)
    user.has({"main.tf": NAMED.replace("NAME", "b")})
    user.reads("--changed-since", "origin/main", "--exclude", STATE)
    user.has({"moved.tf": user.help.partition("\n")[2] + "\n"})


@case("state-only-provider", "drop the entries that have no instances")
def empty_entry(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    state = json.loads(user.text(STATE))
    provider = 'provider["registry.terraform.io/hashicorp/template"]'
    state["resources"] += [
        {"mode": "managed", "type": "template_dir", "name": "a", "provider": provider, "instances": []}
    ]
    user.has({STATE: json.dumps(state)})
    user.follows()


@case("state-old-format", "convert it to format 4")
def written_by_0_11(user: User) -> None:
    user.applied({"main.tf": 'resource "random_pet" "main" {}\n'}, "0.11.14")
    user.has({"versions.tf": 'terraform {\n  required_version = ">= 0.12"\n}\n'})
    user.follows()


@case("state-flat-attributes", "unflatten them")
def flat_attributes(user: User) -> None:
    user.has_example("fires")
    user.box.stock_current_providers()
    user.follows()


@case("state-encoding", "save it as UTF-8")
def utf_16(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.has({STATE: user.text(STATE).encode("utf-16")})
    user.follows()


@case("state-damaged", "restore the newest sound version")
def error_page(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.has({f"{STATE}.backup": user.text(STATE)})
    user.has_example()
    user.reads()
    user.box.shell(user.pastes().stdout.split("`")[1].replace("ID", f"{STATE}.backup --yes"))


@case("state-damaged", "mend it")
def output_with_no_type(user: User) -> None:
    user.applied({"main.tf": RESOURCE + 'output "a" {\n  value = "a"\n}\n'})
    user.edits(STATE, '"type": "string"', '"kind": "string"')
    user.follows()


@case("state-shared", "give each a place of its own")
def copied_folder(user: User, bucket: str) -> None:
    user.applied(in_s3(bucket))
    user.has({"copy/main.tf": s3_backend_block(bucket, "app.tfstate")})
    user.reads()
    user.edits("copy/main.tf", "app.tfstate", "copy.tfstate")


@case("state-unpushed", "move it into the backend")
def backend_added(user: User, bucket: str) -> None:
    user.applied({"main.tf": RESOURCE})
    user.has(in_s3(bucket))
    user.box.env["TF_CLI_ARGS_init"] = "-force-copy"
    user.follows("--remote")


@case("state-unpushed", "put it in the state's place")
def failed_upload(user: User, moto: Moto, bucket: str) -> None:
    user.applied(in_s3(bucket, f'dynamodb_table = "{bucket}"'))
    errored = json.load(moto.s3.get_object(Bucket=bucket, Key="app.tfstate")["Body"])
    errored["serial"] += 1
    errored["resources"].append({**errored["resources"][0], "name": "b", "instances": [{"attributes": {"id": "2"}}]})
    user.has({"errored.tfstate": json.dumps(errored), "b.tf": RESOURCE.replace('"a"', '"b"')})
    user.follows("--remote")


@case("state-missing", "bring that back")
def deleted_state(user: User, moto: Moto, bucket: str) -> None:
    user.applied(in_s3(bucket, f'dynamodb_table = "{bucket}"'))
    moto.s3.delete_object(Bucket=bucket, Key="app.tfstate")
    user.follows("--remote")


@case("state-object-shared", "put a `removed` block")
def imported_twice(user: User) -> None:
    """The null provider stands in for aws, and gets its own type back before the real plan."""
    user.applied({"main.tf": RESOURCE + RESOURCE.replace('"a"', '"b"')})
    real = user.text(STATE)
    user.has({STATE: re.sub(r'"id": "\d+"', '"id": "logs"', real).replace("null_resource", "aws_s3_bucket")})
    user.reads()
    removed = "removed {\n  from = null_resource.b\n  lifecycle {\n    destroy = false\n  }\n}\n"
    user.has({STATE: real, "main.tf": RESOURCE + removed})


@case("state-orphan", "correct that root's key")
def misspelt_key(user: User, bucket: str) -> None:
    user.applied(in_s3(bucket))
    user.edits("main.tf", "app.tfstate", "ap.tfstate")
    user.reads(".", f"s3://{bucket}/")
    user.edits("main.tf", "ap.tfstate", "app.tfstate")


@case("remote-state-broken", "did you mean `subnet_id`")
def renamed_output(user: User) -> None:
    user.has_example("fires")
    user.root = "app"
    user.reads()
    assert "Unsupported attribute" in user.box.refusal(user.release, "plan", cwd="app")
    user.edits("app/main.tf", ".subnet", ".subnet_id")


@case("backend-changed", "copy the state to the new place")
def new_key(user: User, bucket: str) -> None:
    user.has(in_s3(bucket))
    user.box.apply(user.release)
    user.edits("main.tf", "app.tfstate", "prod/app.tfstate")
    user.box.env["TF_CLI_ARGS_init"] = "-force-copy"
    user.follows("--remote")


@case("backend-locking", "add `use_lockfile = true`")
def no_lock(user: User, bucket: str) -> None:
    user.applied(in_s3(bucket))
    user.reads()
    user.has(in_s3(bucket, user.quoted()))


@case("backend-checksums", "set `skip_s3_checksum = true`")
def refused_checksums(user: User, bucket: str, moto: Moto) -> None:
    endpoint = f'use_lockfile = true\nendpoints = {{ s3 = "{moto.url}" }}\n'
    user.applied(in_s3(bucket, endpoint))
    user.reads()
    user.has(in_s3(bucket, endpoint + user.quoted()))
    user.box.env["AWS_REQUEST_CHECKSUM_CALCULATION"] = "when_required"
    user.has({"pin.tf": 'terraform {\n  required_version = ">= 1.11.2"\n}\n'})


@case("lock-file-misnamed", "rename it to")
def lost_dot(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.box.run("mv", LOCK, LOCK[1:])
    user.reads()
    user.box.run("mv", LOCK[1:], user.quoted())


@case("state-encrypted", "let OpenTofu decrypt it", stays=True)
def encrypted(user: User) -> None:
    code = """
        terraform {
          encryption {
            key_provider "pbkdf2" "main" { passphrase = "sixteen letters or more" }
            method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
            state { method = method.aes_gcm.main }
          }
        }
    """
    user.release = TOFU
    user.applied({"main.tf": RESOURCE, "encryption.tf": code})
    user.terraform("init")
    user.reads()
    assert user.rule not in user.pastes().stdout


@case("state-too-new", "any from 0.14 on")
def later_patch(user: User) -> None:
    user.applied({"main.tf": RESOURCE}, "0.13.7")
    user.reads("--target", "0.13.5")
    user.flags = ("--target", user.release)


@case("state-too-new", "remove the resource with it first", destroys=True, stays=True)
def terraform_data(user: User) -> None:
    user.applied({"main.tf": RESOURCE, "data.tf": 'resource "terraform_data" "a" {}\n'})
    user.reads("--target", "1.3.9")
    user.has({"data.tf": ""})


@case("state-locked", "if you are sure that this run is dead, unlock it")
def dead_run(user: User, moto: Moto, bucket: str) -> None:
    user.applied(in_s3(bucket, f'dynamodb_table = "{bucket}"'))
    user.terraform("init")
    info = {"ID": "1", "Operation": "OperationTypeApply", "Who": "ci@runner", "Created": "2024-01-02T03:04:05Z"}
    item = {"LockID": {"S": f"{bucket}/app.tfstate"}, "Info": {"S": json.dumps(info)}}
    moto.dynamodb.put_item(TableName=bucket, Item=item)
    user.reads("--remote")
    # There is no terminal at which to confirm.
    user.box.env["TF_CLI_ARGS_force_unlock"] = "-force"
    user.pastes()


@case("state-not-read", "read the remote states too")
def remote_state(user: User, bucket: str) -> None:
    user.applied(in_s3(bucket))
    user.follows()


@case("s3-digest-mismatch", "no newer state was lost, and then store the object's digest")
def uploaded_by_hand(user: User, moto: Moto, bucket: str) -> None:
    user.applied(in_s3(bucket, f'dynamodb_table = "{bucket}"'))
    state = moto.s3.get_object(Bucket=bucket, Key="app.tfstate")["Body"].read()
    moto.s3.put_object(Bucket=bucket, Key="app.tfstate", Body=state + b"\n")
    user.follows("--remote")


# Lock files


@case("lock-invalid", "write it as Terraform does")
def unnormalised_version(user: User) -> None:
    stand_in(user, DEMO, "1.0.0")
    user.applied({"main.tf": needs(DEMO, ">= 1.0.0")})
    stand_in(user, DEMO, "2.0.0")
    user.has_example()
    user.follows()
    assert user.locked() == ["1.0.0"]


@case("lock-merge-conflict", "keep the hashes of both sides")
def hashes_of_two_machines(user: User, registry: Registry) -> None:
    applied_with_one_hash(user, registry)
    ours, theirs = (registry.releases["acme/demo"]["1.0.0"][name]["h1"] for name in ("linux_amd64", "darwin_arm64"))
    user.edits(LOCK, f'    "{ours}",\n', f'<<<<<<< HEAD\n    "{ours}",\n=======\n    "{theirs}",\n>>>>>>> laptop\n')
    user.follows()


@case("lock-weak-hashes", "record the hashes with Terraform")
def one_hash(user: User, registry: Registry) -> None:
    applied_with_one_hash(user, registry)
    publish(registry, "1.1.0")
    user.follows()
    assert user.locked() == ["1.0.0"]


@case("lock-platform-missing", "record the hashes with Terraform")
def too_few_hashes(user: User, registry: Registry) -> None:
    applied_with_one_hash(user, registry)
    user.follows(*PLATFORMS)
    user.flags += ("--online",)


@case("lock-platform-missing", "add the hashes")
def hashes_in_a_mirror(user: User, registry: Registry) -> None:
    applied_with_one_hash(user, registry)
    user.follows(*PLATFORMS, *use_source(user.box, registry, "packed")[1])


@case("lock-platform-unknown", "look them up")
def unlabelled_hashes(user: User, registry: Registry) -> None:
    publish(registry, "1.0.0")
    packages = registry.releases["acme/demo"]["1.0.0"].values()
    user.applied({"main.tf": MAIN, LOCK: lock_text([package["h1"] for package in packages])})
    user.follows(*PLATFORMS)


@case("lock-platform-unavailable", "the nearest version that has that platform is 1.1.0")
def never_built(user: User, registry: Registry) -> None:
    publish(registry, "1.0.0", platforms=["linux_amd64"])
    user.applied({"main.tf": needs(DEMO, "1.0.0")})
    publish(registry, "1.1.0")
    user.reads(*PLATFORMS, "--online")
    user.edits("main.tf", "1.0.0", "1.1.0")
    user.terraform(*user.quoted("`(init.*?)`").split())
    assert user.locked() == ["1.1.0"]


@case("lock-hash-mismatch", "--online compares both with the registry")
def changed_mirror(user: User, registry: Registry) -> None:
    applied_with_one_hash(user, registry)
    mirror = use_source(user.box, registry, "unpacked")[1]
    write(user.box.base / "unpacked", {f"{DEMO}/1.0.0/linux_amd64/docs/note.txt": "changed"})
    user.reads(*mirror, "--platform", "linux_amd64")
    user.flags += ("--online",)
    # The registry agrees with the lock file, so it is the mirror that is blamed, and mended.
    [finding] = user.findings()
    assert "unpacked" in json.dumps(finding)
    use_source(user.box, registry, "unpacked")


@case("lock-version-mismatch", "move this entry alone")
def raised_constraint(user: User, registry: Registry) -> None:
    publish(registry, "0.9.0")
    user.applied({"main.tf": needs(DEMO, "0.9.0")})
    publish(registry, "1.0.0", "2.0.0")
    user.has({"main.tf": MAIN})
    user.follows()
    assert user.locked() == ["1.0.0"]


@case("lock-version-outdated", "lock version 1.1.0")
def newer_version(user: User, registry: Registry) -> None:
    applied_with_one_hash(user, registry)
    publish(registry, "1.1.0", "2.0.0")
    user.follows(f"--upgrade={DEMO}", "--online")
    assert user.locked() == ["1.1.0"]


@case("lock-entry-missing", "record the hashes with Terraform")
def empty_lock_file(user: User, registry: Registry) -> None:
    applied_with_one_hash(user, registry)
    user.has_example()
    user.has({"main.tf": MAIN})
    user.follows()


@case("lock-entry-unused", "remove the entry")
def left_over_entry(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.has({LOCK: lock_text([OTHER_HASH]) + user.text(LOCK)})
    user.follows()


@case("lock-file-missing", "create one")
def no_lock_file(user: User, registry: Registry) -> None:
    applied_with_one_hash(user, registry)
    user.box.forget_init()
    user.follows(*PLATFORMS)


@case("lock-wrong-registry", "lock 2.1.2 on registry.opentofu.org")
def moved_to_tofu(user: User) -> None:
    for host in ("registry.terraform.io", "registry.opentofu.org"):
        stand_in(user, f"{host}/acme/demo", "2.1.2")
    user.applied({"main.tf": needs("acme/demo")})
    stand_in(user, "registry.opentofu.org/acme/demo", "3.0.0")
    user.release = TOFU
    user.follows("--target", TOFU)
    user.terraform("init")
    assert user.locked() == ["2.1.2"]


# Configuration


@case("module-not-read", "fetch the remote modules")
def registry_module(user: User, registry: Registry) -> None:
    registry.publish_module("acme/vpc/aws", "1.0.0", {"main.tf": 'resource "terraform_data" "a" {}\n'})
    user.has_example()
    user.applied({})
    user.follows()


@case("constraint-invalid", 'write terms such as "~> 1.2"')
def caret(user: User) -> None:
    stand_in(user, DEMO, "1.2.0")
    user.applied({"main.tf": needs(DEMO)})
    user.has({"main.tf": needs(DEMO, "^1.2")})
    user.reads()
    user.edits("main.tf", "^1.2", user.quoted('"(.*?)"'))


@case("constraint-conflict", "a reusable module should set only a floor")
def module_caps_lower(user: User) -> None:
    stand_in(user, "registry.terraform.io/hashicorp/helm", "1.3.0", "2.0.0")
    user.applied({"main.tf": CALL, "m/main.tf": needs("hashicorp/helm", "~> 1.3")}, "0.13.7")
    user.has({"versions.tf": terraform_block('helm = { source = "hashicorp/helm", version = "~> 2.0" }')})
    user.reads()
    user.edits("m/main.tf", "~> 1.3", ">= 1.3")


@case("required-version", "with --move-pins")
def pinned_to_an_older_release(user: User) -> None:
    user.applied({"main.tf": 'terraform {\n  required_version = "~> 0.13.0"\n}\n' + RESOURCE}, "0.13.7")
    user.reads("--target", user.release)
    user.box.doctor("fix", "--yes", *user.flags, "--move-pins")


@case("version-drift", "use one version everywhere")
def pipeline_behind(user: User) -> None:
    user.has_example()
    user.release = "1.9.8"
    user.applied({"a.tf": RESOURCE})
    user.reads()
    user.edits(".gitlab-ci.yml", "1.5.7", user.release)


@case("pipeline-command", "put `-chdir=DIR` before the subcommand")
def folder_argument(user: User) -> None:
    user.has_example()
    user.root = "envs/prod"
    user.applied({"envs/prod/main.tf": RESOURCE})
    user.reads()
    command = "terraform -chdir=envs/prod plan"
    user.edits(".github/workflows/plan.yml", "terraform plan envs/prod", command)
    user.terraform("init")
    user.box.shell(command)


@case("provider-source-missing", 'add `openstack = { source = "terraform-provider-openstack/openstack" }`')
def implied_source(user: User) -> None:
    source = "terraform-provider-openstack/openstack"
    stand_in(user, f"registry.terraform.io/{source}", "1.54.0")
    user.applied({"main.tf": needs(source)})
    user.has({"main.tf": 'resource "null_resource" "a" { provider = openstack }\n'})
    user.follows()


TWO_SOURCES: Files = {
    "main.tf": needs("integrations/github") + CALL,
    "m/main.tf": 'resource "null_resource" "a" { provider = github }\n',
}


@case("provider-duplicate-type", "give the same `source` in every module")
def module_without_source(user: User, registry: Registry) -> None:
    for namespace in ("hashicorp", "integrations"):
        registry.publish(f"{namespace}/github", "5.0.0", launcher("null").encode())
    user.applied(TWO_SOURCES)
    user.follows()


@case("provider-duplicate-type", "give the same `source` in every module")
def both_in_a_mirror(user: User) -> None:
    for namespace in ("hashicorp", "integrations"):
        stand_in(user, f"registry.terraform.io/{namespace}/github", "5.0.0")
    user.applied(TWO_SOURCES)
    user.follows()


@case("provider-archived", "use templatefile() for template_file")
def template_file(user: User) -> None:
    user.has_example()
    user.applied({"a.tf": 'resource "null_resource" "a" {\n  triggers = { a = data.template_file.motd.rendered }\n}\n'})
    user.follows()


@case("provider-archived", "only the state still needs it; apply once", destroys=True, stays=True)
def only_in_the_state(user: User) -> None:
    stand_in(user, "registry.terraform.io/terraform-providers/mysql", "1.9.0")
    user.applied({"main.tf": needs("terraform-providers/mysql")})
    user.has({"main.tf": "locals {}\n"})
    user.reads()


@case("provider-too-old", "upgrade hashicorp/null to")
def protocol_4(user: User) -> None:
    user.applied({"main.tf": needs("hashicorp/null")}, "0.13.7")
    user.has({"main.tf": needs("hashicorp/null", "1.0.0")})
    user.reads()
    version = user.quoted(r"to (\S+) or later")
    stand_in(user, NULL, version)
    user.edits("main.tf", "1.0.0", version)


@case("pin-root-unbounded", "in the root's `required_providers`")
def floor_only(user: User) -> None:
    user.applied({"main.tf": needs("hashicorp/null", ">= 1.0")})
    offer(user.box, "null", "3.3.0")
    user.reads()
    user.edits("main.tf", 'version = ">= 1.0"', user.quoted())
    user.terraform("init", "-upgrade")
    assert user.locked() == ["2.1.2"]


@case("pin-module-capped", "calling root")
def cap_in_a_module(user: User) -> None:
    user.applied({"main.tf": CALL, "m/main.tf": needs("hashicorp/null", "~> 2.0")})
    user.box.forget_init()
    offer(user.box, "null", "3.3.0")
    user.reads()
    user.has({"versions.tf": terraform_block('null = { source = "hashicorp/null", version = "~> 2.0" }')})
    user.edits("m/main.tf", "~> 2.0", user.quoted('"(>=.*?)"'))
    user.terraform("init")
    assert user.locked() == ["2.1.2"]


@case("removed-provisioner", 'use `provisioner "remote-exec"` with `inline = [templatefile(')
def salt(user: User) -> None:
    user.applied({"main.tf": 'resource "null_resource" "configure" {}\n', "bootstrap.sh.tftpl": "true\n"})
    user.has_example()
    user.reads()
    user.edits("main.tf", "salt-masterless", "remote-exec")
    user.edits("main.tf", 'local_state_tree = "salt"', user.quoted("`(inline.*?)`").replace("...", ""))


@case("removed-syntax", "write tolist([...])")
def list_and_map(user: User) -> None:
    user.has_example()
    triggers = "triggers = { a = jsonencode([var.zones, local.ports, local.tags]) }"
    code = f'resource "null_resource" "a" {{\n  {triggers}\n}}\n'
    user.applied({"a.tf": code, "terraform.tfvars": 'zones = ["a", 1]\n'}, "0.13.7")
    user.follows()


@case(
    "removed-syntax", "keep the value in the resource, for example in `triggers`, and apply with 0.12, which destroys"
)
def destroy_provisioner(user: User) -> None:
    code = """
        variable "host" { default = "a" }
        resource "null_resource" "a" {
          provisioner "local-exec" {
            when    = destroy
            command = "echo ${var.host}"
          }
        }
    """
    user.applied({"main.tf": code}, "0.12.31")
    user.reads()
    user.edits("main.tf", "provisioner", "triggers = { host = var.host }\nprovisioner")
    user.box.init_before_0_13("0.12.31")
    assert "1 destroyed" in user.box.terraform("0.12.31", "apply", "-auto-approve").stdout
    user.edits("main.tf", "echo ${var.host}", "echo ${self.triggers.host}")
    user.box.doctor("fix", "--yes", "--select", "state-legacy-provider")


@case("removed-backend", "move it into `assume_role = { role_arn = ... }`")
def flat_role(user: User, bucket: str) -> None:
    user.applied(in_s3(bucket, 'role_arn = "arn:aws:iam::123456789012:role/terraform"'), "1.5.7")
    user.follows("--remote", "--target", user.release)
    # The way to moto is deprecated too.
    user.edits("main.tf", "force_path_style", "use_path_style")


@case("backend-invalid", "put `=` before the `{`")
def role_as_a_block(user: User, bucket: str) -> None:
    user.applied(in_s3(bucket, 'assume_role = {\nrole_arn = "arn:aws:iam::123456789012:role/states"\n}'))
    user.edits("main.tf", "assume_role =", "assume_role")
    user.follows()


@case("backend-invalid", "change `path` to its new place")
def state_in_the_data_folder(user: User) -> None:
    inside = f".terraform/{STATE}"
    user.has({"main.tf": backend_block("local", f'path = "{inside}"') + RESOURCE})
    user.terraform("init")
    user.box.terraform(user.release, "apply", "-auto-approve", ok=None)
    user.reads()
    user.box.run("mv", inside, "kept.tfstate")
    user.edits("main.tf", inside, "kept.tfstate")


@case("unsupported-feature", "move to Terraform 1.5")
def newer_function(user: User) -> None:
    user.applied({"a.tf": RESOURCE}, "1.3.9")
    user.has_example()
    user.reads("--target", "1.3.9")
    user.release, user.flags = "1.5.7", ("--target", "1.5.7")


@case("unsupported-feature", "do without it", destroys=True)
def moved_block(user: User) -> None:
    user.release = "0.13.7"
    user.applied({"main.tf": RESOURCE})
    user.edits("main.tf", '"a"', '"b"')
    user.has({"moved.tf": "moved {\n  from = null_resource.a\n  to = null_resource.b\n}\n"})
    user.reads("--target", user.release)
    user.has({"moved.tf": ""})


@case("unsupported-feature", "do without it", destroys=True)
def removed_block(user: User) -> None:
    user.release = "1.5.7"
    user.applied({"main.tf": RESOURCE})
    user.has({"main.tf": "removed {\n  from = null_resource.a\n  lifecycle { destroy = false }\n}\n"})
    user.reads("--target", user.release)
    user.has({"main.tf": ""})


@case("unsupported-feature", "use null_resource", destroys=True)
def newer_resource_type(user: User) -> None:
    user.applied({"main.tf": 'resource "terraform_data" "a" {}\n'})
    user.reads("--target", "1.3.9")
    # 1.3.9 cannot plan while the state has the old object, so the release that made it must.
    user.edits("main.tf", "terraform_data", "null_resource")


@case("module-call-invalid", 'write "./network"')
def bare_path(user: User) -> None:
    user.has_example()
    user.edits("main.tf", '"network"\n', '"./network"\n')
    user.applied({"network/a.tf": RESOURCE})
    user.has_example()
    user.follows()


@case("sensitive-exposed", "add `sensitive = true`")
def password_output(user: User) -> None:
    user.has_example()
    user.applied({}, "0.13.7")
    user.follows()


@case("removed-block-destroys", "add `lifecycle { destroy = false }`")
def no_lifecycle(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.has_example("fires")
    user.edits("main.tf", "aws_db_instance.main", "null_resource.a")
    user.follows("--target", user.release)


@case("cloudinit-double-encoding", "drop the call", destroys=True)
def encoded_twice(user: User) -> None:
    # Like the `user_data` of most kinds of machine, `triggers` cannot change in place.
    call = "base64encode(data.cloudinit_config.web.rendered)"
    user.box.stock_current_providers()
    user.has_example()
    user.edits("main.tf", "aws_launch_template", "null_resource")
    user.edits("main.tf", f"user_data = {call}", f"triggers = {{ user_data = {call} }}")
    user.applied({"web.yaml": "#cloud-config\n"})
    user.reads()
    user.edits("main.tf", call, "data.cloudinit_config.web.rendered")


@case("config-unreadable", "close it, or something inside it")
def unclosed_list(user: User) -> None:
    user.applied({"a.tf": RESOURCE})
    user.has_example()
    user.reads()
    user.edits("main.tf", '"b"', '"b"]')


@case("removed-syntax", "move to 1.1.0, the oldest newer version that clears the module", destroys=True)
def newer_module(user: User, registry: Registry) -> None:
    registry.publish("hashicorp/null", "2.1.2", launcher("null").encode())
    registry.publish_module("acme/vpc/aws", "1.0.0", {"main.tf": RESOURCE + "locals {\n  a = list(1)\n}\n"})
    registry.publish_module("acme/vpc/aws", "1.1.0", {"main.tf": RESOURCE.replace('"a"', '"renamed"')})
    user.applied({"main.tf": 'module "m" {\n  source = "acme/vpc/aws"\n  version = "1.0.0"\n}\n'}, "0.13.7")
    user.reads("--online")
    user.edits("main.tf", "1.0.0", "1.1.0")


# Providers' schemas


def applied_with_random(user: User, version: str, code: str) -> None:
    offer(user.box, "random", version)
    user.applied({"main.tf": code, "versions.tf": requiring("random", version)})


@case("provider-schema", "did you mean `keepers`")
def misspelt_argument(user: User) -> None:
    applied_with_random(user, "3.9.0", 'resource "random_pet" "a" {\n  keepers = { a = "b" }\n}\n')
    user.edits("main.tf", "keepers", "keeper")
    user.reads("--schemas")
    user.edits("main.tf", "keeper", user.quoted())


@case("state-schema", "use the version of the provider that wrote these entries")
def older_provider(user: User) -> None:
    applied_with_random(user, "3.9.0", 'resource "random_string" "a" {\n  length = 4\n}\n')
    (user.box.work / LOCK).unlink()
    user.edits("versions.tf", "3.9.0", "2.3.0")
    user.reads("--schemas")
    user.edits("versions.tf", "2.3.0", "3.9.0")


@case("provider-upgrade", "move the constraint")
def exact_provider_pin(user: User) -> None:
    applied_with_random(user, "2.3.0", 'resource "random_pet" "a" {}\n')
    offer(user.box, "random", "3.9.0")
    user.follows("--upgrade=random@3", "--mirror", str(user.box.mirror))


@case("schema-not-read", "mend each cause")
def empty_schema_cache(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.reads("--schemas=cached")
    user.box.doctor("scan", "--schemas")


# Plugins


def applied_with_a_vendored_provider(user: User) -> None:
    user.box.install_from('filesystem_mirror { path = "terraform.d/plugins" }')
    stock(user.box.work / "terraform.d/plugins", DEMO, "1.0.0", "null")
    user.applied({"main.tf": MAIN})


@case("plugin-not-executable", "set the execute bit")
def lost_bit(user: User) -> None:
    applied_with_a_vendored_provider(user)
    (user.box.work / VENDORED).chmod(0o644)
    user.follows()


@case("plugin-layout", "lay it out as terraform.d/plugins/")
def layout_of_0_12(user: User) -> None:
    applied_with_a_vendored_provider(user)
    old = "terraform.d/plugins/linux_amd64/terraform-provider-demo_v1.0.0"
    user.box.shell(f"install -D {VENDORED} {old}; rm -r terraform.d/plugins/example.test")
    user.reads()
    new = user.quoted(r"as (\S+)")
    parts = {"HOST": "example.test", "NAMESPACE": "acme", "TYPE": "demo", "VERSION": "1.0.0", "OS_ARCH": "linux_amd64"}
    for name, value in parts.items():
        new = new.replace(name, value)
    user.box.shell(f"install -D {old} {new}; rm {old}")


@case("plugin-not-installed", "initialise the root again")
def deleted_plugin(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.has({".terraform/environment": "default"})
    user.follows()


@case("repair-unfinished", "finish it")
def killed_fix(user: User) -> None:
    user.applied({"main.tf": 'provider "null" {\n  version = "2.1.2"\n}\n' + RESOURCE})
    for number in itertools.count(1):
        assert kill_at_write(user.box, number, DOCTOR, "fix", "--yes", "--parallelism=1")
        if user.findings():
            break
    user.follows()


# The real binary's verdict


@case("verify-failed", "correct what the message names")
def unknown_argument(user: User) -> None:
    user.applied({"main.tf": 'resource "null_resource" "a" {\n  triggers = { a = "b" }\n}\n'})
    user.edits("main.tf", "triggers", "trigger")
    user.reads(*verifying(user, "validate"), "--verify-details")
    user.edits("main.tf", "trigger", "triggers")


@case("verify-incomplete", "--var-file")
def unset_variable(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.has({"variables.tf": 'variable "size" {}\n', "prod.tfvars": "size = 1\n"})
    user.reads(*verifying(user, "plan"))
    user.flags += ("--var-file", "prod.tfvars")
    user.box.env["TF_CLI_ARGS_plan"] = "-var-file=prod.tfvars"


@case("verify-plan-changes", "read a real plan before you apply, which would destroy", destroys=True, stays=True)
def renamed_resource(user: User) -> None:
    user.applied({"main.tf": RESOURCE})
    user.edits("main.tf", '"a"', '"b"')
    user.reads(*verifying(user, "plan"))
