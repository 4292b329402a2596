"""What is particular to HCP Terraform: its workspaces, its outputs, and a lock that has no ID."""

import base64
import json
from contextlib import closing

from sandbox import NEW, OLD, RESOURCE, write
from services.server import Fault, Mock, Reply, as_json

FIX = ["fix", "--yes", "--remote", "--select", "state-legacy"]


def last_version(service):
    request = [request for request in service.requests if service.is_write(request)][-1]
    return json.loads(request.body)["data"]["attributes"]


def test_the_outputs_are_sent_as_terraform_sends_them(box, cloud):
    outputs = 'output "a" {\n  value = { b = [1.5, "<é>"] }\n}\noutput "c" {\n  value = "d"\n  sensitive = true\n}\n'
    write(box.work, {"main.tf": cloud.block('name = "app-one"') + RESOURCE + outputs})
    box.terraform("1.15.5", "init")
    box.terraform("1.15.5", "apply", "-auto-approve")
    theirs = last_version(cloud)

    cloud.put(cloud.get().replace(b"/hashicorp/null", b"/-/null"))
    box.doctor(*FIX)
    ours = last_version(cloud)
    ours_outputs, their_outputs = (json.loads(base64.b64decode(sent["json-state-outputs"])) for sent in (ours, theirs))
    assert ours_outputs == their_outputs and ours["serial"] == theirs["serial"] + 1 and "force" not in ours


def test_an_empty_cloud_block_is_filled_from_the_environment(box, cloud):
    cloud.put(OLD)
    write(box.work, {"main.tf": "terraform {\n  cloud {}\n}\n"})
    box.env |= {"TF_CLOUD_HOSTNAME": cloud.host, "TF_CLOUD_ORGANIZATION": "org"}
    assert "TF_WORKSPACE" in json.dumps(box.doctor("scan", "--remote")["findings"])

    box.env["TF_WORKSPACE"] = "app-one"
    box.doctor(*FIX, "--lock=false")
    assert (cloud.get(), cloud.is_locked()) == (NEW, False)


def test_tags_with_values_and_a_project_narrow_the_search(box, cloud):
    write(box.work, {"main.tf": cloud.block('tags = { app = "a b" }\nproject = "web"')})
    box.doctor("scan", "--remote")

    search = next(request.query for request in cloud.requests if request.path.endswith("/workspaces"))
    wanted = {"filter[tagged][0][key]": "app", "filter[tagged][0][value]": "a b", "filter[project][id]": "prj-1"}
    assert wanted.items() <= search.items()


def test_what_the_token_may_not_see_is_never_ready(box, remote):
    remote.put(OLD)
    remote.first.may_read = False
    for choice, status in [('name = "app-one"', 2), ('name = "misspelt"', 2), ('prefix = "none-"', 0)]:
        write(box.work, {"main.tf": remote.block(choice)})
        assert box.doctor("scan", "--remote", ok=status)["roots"][0]["state"] == "not-checked"
    assert "misspelt" not in remote.stored


def test_a_workspace_that_runs_0_12_holds_the_repair(box, remote):
    remote.put(OLD)
    remote.first.execution_mode = "remote"
    write(box.work, {"main.tf": remote.block()})

    for version in ("0.12.31", "~> 0.12.0"):
        remote.first.terraform_version = version
        assert "runs 0.12" in box.doctor(*FIX, ok=1)["findings"][0]["held"] and remote.get() == OLD
    remote.first.terraform_version = "1.5.7"
    box.doctor(*FIX)


def test_unlocking_waits_for_a_pending_version_and_throttling(box, remote):
    remote.put(OLD)
    write(box.work, {"main.tf": remote.block()})
    faults = iter([Fault(429), Fault(409), Fault(409)])
    remote.hook = lambda request: next(faults, None) if request.path.endswith("/unlock") else None

    box.doctor(*FIX)
    assert (remote.get(), remote.is_locked()) == (NEW, False)


def test_a_lock_that_another_took_after_our_lost_unlock_is_left(box, remote):
    remote.put(OLD)
    write(box.work, {"main.tf": remote.block()})

    def taken_meanwhile(request):
        if request.path.endswith("/unlock"):
            remote.first.reason = "Locked by Terraform"
            return Fault(None)

    remote.hook = taken_meanwhile
    box.doctor(*FIX)
    assert remote.is_locked() and sum(request.path.endswith("/unlock") for request in remote.requests) == 1


def test_the_token_goes_to_no_other_host(box, remote, pki):
    remote.put(OLD)
    write(box.work, {"main.tf": remote.block('name = "app-one"')})

    with closing(Mock(pki.server())) as other:
        other.hook = lambda _: Reply(200, OLD)
        elsewhere = {"id": "sv-1", "attributes": {"hosted-state-download-url": f"{other.url}/signed"}}
        for path, reply, status in [
            ("/current-state-version", as_json(200, {"data": elsewhere}), 1),
            ("/blob/app-one.1", Reply(302, headers={"Location": f"{other.url}/signed"}), 1),
            ("/terraform.json", as_json(200, {"tfe.v2": f"{other.url}/api/"}), 2),
        ]:
            remote.hook = lambda request, path=path, reply=reply: reply if request.path.endswith(path) else None
            assert "signed" not in json.dumps(box.doctor("scan", "--remote", ok=status))

    assert [request.headers.get("authorization") for request in other.requests] == [None, None]


def test_a_lock_that_has_changed_hands_stops_the_write_and_is_left(box, remote):
    remote.put(OLD)
    write(box.work, {"main.tf": remote.block()})

    def taken_meanwhile(request):
        if remote.is_locked() and request.path.startswith("/blob/"):
            remote.first.reason = "Locked by Terraform"

    remote.hook = taken_meanwhile
    assert "taken or broken" in box.doctor(*FIX, ok=2)["failures"][0]["message"]
    assert (remote.get(), remote.is_locked()) == (OLD, True)


def test_the_last_init_counts_for_the_workspace_and_its_token_stays_with_its_host(box, remote, pki):
    remote.put(OLD, "two")
    write(box.work, {"main.tf": remote.block('name = "app-one"'), "two.hcl": 'workspaces {\n  name = "app-two"\n}\n'})
    box.terraform("1.15.5", "init", "-backend-config=two.hcl", f"-backend-config=token={remote.token}", ok=1)
    assert box.doctor("scan", "--remote")["roots"][0]["state"] == "not-checked"
    box.doctor("scan", "--remote", "--backend-config", "two.hcl", ok=1)

    with closing(Mock(pki.server())) as other:
        box.doctor("scan", "--remote", "--backend-config", "two.hcl", "--backend-config", f"hostname={other.host}")
    assert other.requests == []
