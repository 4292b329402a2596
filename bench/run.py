#!/usr/bin/env python3
"""Generates the inputs and runs each comparison in docs/performance.md, as whole processes.

Usage: bench/run.py [state] [scan] [inventory] [destroys] [comparing] [growth] [lock] [modules] [schemas] [verify]
[small] [s3] [limits]
Needs `TERRAFORM_DOCTOR_FULL=1 .ci/tools` and `cargo build --release`, and about 5 GB of disk.
"""

import os
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY / "tests/real"))
os.environ.setdefault("TERRAFORM_DOCTOR", str(REPOSITORY / "target/release/terraform-doctor"))

import inputs  # noqa: E402
import shapes  # noqa: E402
from pull_request import commit, start_pull_request  # noqa: E402
from registry import Identity, Registry  # noqa: E402
from remote_modules import Repository, count_git_fetches  # noqa: E402
from sandbox import DOCTOR, Sandbox, binary, tool, write  # noqa: E402
from slow_s3 import SlowS3  # noqa: E402

PLATFORMS = ["darwin_arm64", "linux_amd64", "windows_amd64"]
TERRAFORM = binary("1.15.5")
# A small parent, so that the peak is the command's own and not this script's.
PEAK = (
    "import os, sys, time; start = time.perf_counter(); pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ,"
    " file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]); _, status, usage = os.wait4(pid, 0);"
    " print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))"
)


@dataclass
class Cost:
    seconds: float
    megabytes: float


def run_once(box: Sandbox, *command: str | Path, ok: int = 0) -> Cost:
    result = box.run(sys.executable, "-S", "-c", PEAK, *command, timeout=1800)
    seconds, kilobytes, code = result.stdout.split()
    assert int(code) == ok, f"{command}: exit status {code}\n{result.stderr}"
    return Cost(float(seconds), int(kilobytes) * 1024 / 1e6)


def summarise(name: str, samples: Sequence[Cost]) -> Cost:
    """Prints the median time and the highest peak."""
    cost = Cost(statistics.median(sample.seconds for sample in samples), max(sample.megabytes for sample in samples))
    print(f"  {name:58} {cost.seconds:9.3f} s {cost.megabytes:7.0f} MB", flush=True)
    return cost


def measure(
    box: Sandbox, name: str, *command: str | Path, runs: int = 1, before: Callable[[], object] = int, ok: int = 0
) -> Cost:
    samples = []
    for _ in range(runs):
        before()
        samples.append(run_once(box, *command, ok=ok))
    return summarise(name, samples)


def compare(name: str, slower: Cost, faster: Cost) -> None:
    print(f"  {name:58} {slower.seconds / faster.seconds:9.1f} times")


def repair(box: Sandbox, megabytes: int, runs: int) -> tuple[Cost, Callable[[], object]]:
    inputs.state(box.base / "original", megabytes)

    def restore() -> None:
        box.run("sh", "-c", "rm -f *; cp ../original terraform.tfstate; sync")

    return measure(box, f"fix, {megabytes} MB", DOCTOR, "fix", "--yes", runs=runs, before=restore), restore


def state(box: Sandbox) -> None:
    ours, restore = repair(box, 80, 7)
    script = "cp terraform.tfstate copy; sync copy; md5sum copy"
    floor = measure(box, "copy, sync and MD5", "sh", "-c", script, runs=7, before=restore)
    move = ["state", "replace-provider", "-auto-approve", "registry.terraform.io/-/aws", "hashicorp/aws"]
    compare("Terraform to ours", measure(box, "state replace-provider", TERRAFORM, *move, before=restore), ours)
    compare("ours to the floor", ours, floor)

    inputs.old_state(box.base / "original", 80)
    converted = measure(box, "fix, 80 MB in format 3", DOCTOR, "fix", "--yes", runs=7, before=restore)
    compare("format 3 to format 4", converted, ours)
    compare("ten times the size", repair(box, 800, 3)[0], ours)


def scan(box: Sandbox) -> None:
    size = inputs.roots(box.work, 1467)
    ours = measure(box, f"scan, 1,467 roots, {size}", DOCTOR, "scan", runs=7)
    floor = measure(box, "MD5 of the files", "sh", "-c", "find . -name '*.tf' -exec md5sum {} +", runs=7)
    tflint = [tool("tflint-0.62.1/bin", "tflint"), "--recursive", "--only=terraform_required_version"]
    compare("tflint to ours", measure(box, "tflint, one rule", *tflint, "--call-module-type=none"), ours)
    compare("ours to the floor", ours, floor)

    start_pull_request(box)
    commit(box, {"namespaces/team-7/resources/more.tf": "# a comment\n"})
    narrowed = ["scan", "--changed-since", "origin/main"]
    assert len(box.doctor(*narrowed)["roots"]) == 1
    compare("a full scan to that", ours, measure(box, "scan, one changed root", DOCTOR, *narrowed, runs=15))
    box.run("rm", "-r", ".git", "envs", "namespaces/team-7/resources/more.tf")

    size = inputs.roots(box.work, 14670)
    compare("ten times the size", measure(box, f"scan, 14,670 roots, {size}", DOCTOR, "scan", runs=3), ours)


def inventory(box: Sandbox) -> None:
    """The commands take turns, so that a slow spell of the machine falls on all of them."""
    formats = ("text", "json", "csv", "markdown", "html")
    commands = ["scan", *(f"inventory --format {name}" for name in formats)]
    commands += ["scan --target 1.15", "inventory --target 1.15", "inventory --target 1.15 --format html"]

    for roots, runs in ((1400, 15), (14000, 5)):
        inputs.roots(box.work, roots)
        rounds = [[run_once(box, DOCTOR, *command.split()) for command in commands] for _ in range(runs)]
        for command, samples in zip(commands, zip(*rounds, strict=True), strict=True):
            summarise(f"{roots:,} roots, {command}", samples)


def destroys(box: Sandbox) -> None:
    roots, sample = 1400, 20
    write(box.base / "root", inputs.HUNDRED_INSTANCES)
    box.apply("1.15.5", cwd=box.base / "root")
    box.run("sh", "-ec", f"rm -r ../root/.terraform; for n in $(seq {roots}); do cp -r ../root $n; done")
    box.run("sh", "-ec", f'for n in $(seq 10 10 {roots}); do sed -i \'s/"r1"/"renamed"/\' $n/main.tf; done')
    assert sum(root["destroys"] for root in box.doctor("scan", ok=1)["roots"]) == roots // 10

    ours = measure(box, f"scan, {roots:,} roots with states of 100 instances", DOCTOR, "scan", runs=7, ok=1)
    files = "find . -type f -exec md5sum {} +"
    compare("ours to the floor", ours, measure(box, "MD5 of the files", "sh", "-c", files, runs=7))

    loop = f"for n in $(seq {sample}); do {TERRAFORM} -chdir=$n init; {TERRAFORM} -chdir=$n plan -refresh=false; done"
    theirs = measure(box, f"init and plan loop, {sample} roots", "sh", "-ec", loop)
    theirs.seconds *= roots / sample
    compare("Terraform, scaled to all roots, to ours", theirs, ours)


def comparing(box: Sandbox) -> None:
    size = inputs.aws_states(box.work, 10_000)
    assert sum(found["rule"] == "state-object-shared" for found in box.doctor("scan")["findings"]) == 99

    ours = measure(box, f"scan, 10,000 states of 20 objects, {size}", DOCTOR, "scan", runs=9)
    without = ["--ignore", "state-object-shared,state-shared,state-orphan"]
    compare("that to reading them", ours, measure(box, "the same, not compared", DOCTOR, "scan", *without, runs=9))


def growth(box: Sandbox) -> None:
    """Four times the input takes four times as long if the work is linear, and sixteen if it is quadratic."""
    for shape in shapes.all_shapes(str(TERRAFORM)):
        costs = []
        for size in (shape.size, 4 * shape.size):
            box.run("find", ".", "-mindepth", "1", "-delete")
            write(box.work, shape.files(size))
            command = [DOCTOR, *shape.arguments.split()]
            costs.append(measure(box, f"{size:,} {shape.name}", *command, runs=3, ok=shape.status))
        compare("four times the size", costs[1], costs[0])


def with_registry(box: Sandbox, work: Callable[[Registry], None]) -> None:
    with closing(Identity()) as identity, closing(Registry(identity)) as registry:
        box.env["SSL_CERT_FILE"] = str(identity.folder / "ca.pem")
        box.install_from("direct {}", registry.host_blocks())
        work(registry)


def lock(box: Sandbox) -> None:
    fix = [DOCTOR, "fix", "--yes", "--online", "--platform", ",".join(PLATFORMS)]

    def work(registry: Registry) -> None:
        registry.publish("acme/demo", "1.0.0", tool("terraform-provider-null-2.1.2", "*_v2.1.2*").read_bytes())
        hashes = [registry.releases["acme/demo"]["1.0.0"][PLATFORMS[0]]["h1"], *registry.signed("acme/demo", "1.0.0")]

        def reset(count: int = 50, cache: str = str(box.home / ".cache")) -> None:
            box.run("sh", "-c", f"rm -rf * {cache}")
            inputs.locked_roots(box.work, count, hashes)
            registry.requests.clear()

        size = max(map(len, registry.files.values())) / 1e6
        cold = measure(box, f"fix, 50 roots, cold, zips of {size:.0f} MB", *fix, runs=5, before=reset)
        print(f"  {len(registry.downloads())} downloads")
        measure(box, "fix, 50 roots, warm", *fix, runs=5, before=lambda: reset(cache=""))
        print(f"  {len(registry.requests)} requests")
        options = " ".join(f"-platform={platform}" for platform in PLATFORMS)
        loop = f'for root in *; do {TERRAFORM} -chdir="$root" providers lock {options}; done'
        compare("Terraform to ours", measure(box, "providers lock loop", "sh", "-ec", loop, before=reset), cold)
        compare("ten times the size", measure(box, "fix, 500 roots", *fix, runs=3, before=lambda: reset(500)), cold)

    with_registry(box, work)


def modules(box: Sandbox) -> None:
    roots, calls, sample = 1400, 8000, 40
    remote, local = [], []
    for name in (f"module{number}" for number in range(20)):
        repository = Repository(box, name)
        for version in ("1.0.0", "1.1.0", "2.0.0"):
            repository.commit(inputs.module_files(f"{name} {version}"), tag=version)
            write(box.work / "local/modules" / name / version, inputs.module_files(f"{name} {version}"))
            remote.append(f"github.com/acme/{name}?ref={version}")
            local.append(f"../modules/{name}/{version}")
    inputs.roots_with_calls(box.work / "remote", roots, calls, remote)
    inputs.roots_with_calls(box.work / "local", roots, calls, local)

    loop = f'for n in $(seq {sample}); do {TERRAFORM} -chdir="remote/team-$n" get; done'
    theirs = measure(box, f"terraform get loop, {sample} roots", "sh", "-ec", loop)
    theirs.seconds *= roots / sample
    box.run("sh", "-c", "rm -rf remote/*/.terraform")

    log = count_git_fetches(box)

    def reset(cache: str = str(box.home / ".cache")) -> None:
        box.run("sh", "-c", f"rm -rf {cache}; : > {log}")

    scan = [DOCTOR, "scan", "remote", "--online"]
    cold = measure(box, f"scan, {roots:,} roots, {calls:,} calls, cold", *scan, runs=5, before=reset)
    print(f"  {len(log.read_text().splitlines())} fetches")
    compare("Terraform, scaled to all roots, to ours", theirs, cold)

    warm = measure(box, "the same, warm", *scan, runs=7, before=lambda: reset(cache=""))
    print(f"  {len(log.read_text().splitlines())} fetches")
    compare("warm to local", warm, measure(box, "the same with local modules", DOCTOR, "scan", "local", runs=7))
    assert {root["status"] for root in box.doctor("scan", "remote")["roots"]} == {"ready"}


def schemas(box: Sandbox) -> None:
    roots, sample, versions = 1400, 2, ("5.100.0", "6.46.0")
    for version in versions:
        package = box.mirror / f"registry.terraform.io/hashicorp/aws/{version}/linux_amd64"
        package.mkdir(parents=True)
        shutil.copy(tool(f"terraform-provider-aws-{version}", "terraform-provider-aws_v*"), package)
    size = inputs.aws_roots(box.work, roots)

    check = ["scan", "--schemas", "--upgrade=aws@6"]
    cache = box.home / ".cache"
    cold = measure(
        box,
        f"two versions, {roots:,} roots, {size}",
        DOCTOR,
        *check,
        runs=3,
        ok=1,
        before=lambda: box.run("rm", "-rf", cache),
    )
    warm = measure(box, "the same with a full cache", DOCTOR, *check, runs=9, ok=1)
    compare("that to a plain scan", warm, measure(box, "a plain scan", DOCTOR, "scan", runs=9))
    found = Counter(root["upgrades"][0]["takes"] for root in box.doctor(*check, ok=1)["roots"])
    assert found == {"fix": roots // 10, "pin": roots - roots // 10}, found

    box.env["TF_PLUGIN_CACHE_DIR"] = str(write(box.base / "plugins", {"keep": ""}))
    box.run("sh", "-ec", f"mkdir ../loop; for n in $(seq {sample}); do cp -r team-$n ../loop/$n; done")
    steps = f"{TERRAFORM} -chdir=$root init -upgrade -backend=false; {TERRAFORM} -chdir=$root validate"
    both = f"for root in ../loop/*; do {steps}; sed -i 's/~> 5.0/~> 6.0/' $root/versions.tf; {steps}; done"
    loop = measure(box, f"init and validate with both versions, {sample} roots", "sh", "-ec", both)
    compare("the loop for all roots to an empty cache", Cost(loop.seconds * roots / sample, 0), cold)

    move = ["--schemas", "--upgrade=aws@6", "--move-pins", "--mirror", box.mirror]
    measure(box, "plan the move of all roots", DOCTOR, "plan", *move, runs=3, ok=1)
    measure(box, "make it", DOCTOR, "fix", "--yes", *move)


def verify(box: Sandbox) -> None:
    def work(registry: Registry) -> None:
        versions = {"helm": "3.0.2", "null": "2.1.2", "random": "3.7.2"}
        for name, version in versions.items():
            program = tool(f"terraform-provider-{name}-{version}", f"terraform-provider-{name}_v*").read_bytes()
            registry.publish(f"hashicorp/{name}", version, program, ["linux_amd64"])

        write(box.base / "root", {"main.tf": inputs.THREE_PROVIDERS})
        box.terraform("1.15.5", "init", cwd=box.base / "root")
        box.run("sh", "-ec", "rm -r ../root/.terraform; for n in $(seq 100); do cp -r ../root $n; done")
        registry.requests.clear()

        command = ["scan", "--verify", "--binary", TERRAFORM]
        ours = measure(box, "scan --verify, 100 roots", DOCTOR, *command, runs=3)
        print(f"  {len(registry.downloads()) // 3} downloads")
        assert {root["verified"] for root in box.doctor(*command)["roots"]} == {"validate"}

        box.env["TF_PLUGIN_CACHE_DIR"] = str(write(box.base / "cache", {"keep": ""}))
        steps = f'{TERRAFORM} -chdir="$root" init -backend=false; {TERRAFORM} -chdir="$root" validate'
        loop = measure(box, "init and validate loop", "sh", "-ec", f"for root in *; do {steps}; done")
        compare("Terraform to ours", loop, ours)

    with_registry(box, work)


def small(box: Sandbox) -> None:
    box.run("cp", "-r", f"{REPOSITORY}/testdata/example/.", ".")
    ours = measure(box, "scan, one root", DOCTOR, "scan", runs=31, ok=1)
    compare("Terraform to ours", measure(box, "terraform providers", TERRAFORM, "providers", runs=31), ours)


def s3(box: Sandbox) -> None:
    def run(count: int, *options: str) -> Cost:
        with closing(SlowS3(count, (REPOSITORY / "testdata/example/terraform.tfstate").read_bytes())) as server:
            box.env |= {"AWS_ENDPOINT_URL": server.url, "AWS_REGION": "us-east-1"}
            box.env |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
            command = [DOCTOR, "scan", "s3://bucket/", "--dynamodb-table", "locks", *options]
            return measure(box, f"scan, {count:,} states {' '.join(options)}", *command, ok=1)

    ours = run(1000)
    compare("one at a time to ours", run(1000, "--parallelism", "1"), ours)
    compare("ten times the size", run(10000), ours)


def limits(box: Sandbox) -> None:
    repair(box, 1000, 1)
    box.run("sh", "-c", "rm *")
    inputs.state(box.base / "original", 80)
    box.run("sh", "-c", "for n in $(seq 20); do cp ../original $n.tfstate; done")
    measure(box, "scan, 20 states of 80 MB", DOCTOR, "scan", ok=1)
    box.run("sh", "-c", "rm *")

    def work(registry: Registry) -> None:
        registry.publish("acme/demo", "1.0.0", (os.urandom(2000) + bytes(8000)) * 70_000, ["linux_amd64"])
        inputs.locked_roots(box.work, 1, registry.signed("acme/demo", "1.0.0"))
        fix = [DOCTOR, "fix", "--yes", "--online", "--platform", "linux_amd64"]
        measure(box, "fix, a provider that unpacks to 700 MB", *fix)

    with_registry(box, work)


if __name__ == "__main__":
    offline = (state, scan, inventory, destroys, comparing, growth)
    benchmarks = {each.__name__: each for each in (*offline, lock, modules, schemas, verify, small, s3, limits)}
    for chosen in sys.argv[1:] or benchmarks:
        print(chosen, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            benchmarks[chosen](Sandbox(Path(scratch)))
