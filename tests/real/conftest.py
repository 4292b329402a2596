import uuid
from collections import Counter
from contextlib import closing

import pytest
from aws import Moto, Proxy, point_at
from estates.trial import describe
from locks import MAIN
from registry import Identity, Registry
from sandbox import Sandbox, launcher, write


def pytest_terminal_summary(terminalreporter):
    """Says what `fix` did to the roots of the generated estates."""
    roots = Counter()
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        roots.update(dict(report.user_properties).get("roots", {}))
    if roots:
        terminalreporter.write_line(f"The estates had {describe(roots)}.")


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)


@pytest.fixture(scope="session")
def identity():
    with closing(Identity()) as identity:
        yield identity


@pytest.fixture
def registry(box, identity):
    with closing(Registry(identity)) as registry:
        box.env["SSL_CERT_FILE"] = str(identity.folder / "ca.pem")
        box.install_from("direct {}", registry.host_blocks())
        yield registry


@pytest.fixture
def demo(box, registry):
    """A root that needs one published provider. It gives that provider's packages."""
    registry.publish("acme/demo", "1.0.0", launcher("null").encode())
    write(box.work, {"main.tf": MAIN})
    return registry.releases["acme/demo"]["1.0.0"]


@pytest.fixture(scope="session")
def moto():
    with closing(Moto()) as moto:
        yield moto


@pytest.fixture
def bucket(box, moto):
    """The name of a new bucket, and of its lock table."""
    name = f"b{uuid.uuid4().hex[:12]}"
    moto.create(name)
    point_at(box, moto.url)
    return name


@pytest.fixture
def proxy(box, moto, bucket):
    with closing(Proxy(moto.port)) as proxy:
        point_at(box, proxy.url)
        yield proxy
