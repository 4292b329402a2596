import uuid
from collections import Counter
from contextlib import closing

import pytest
from aws import Moto, Proxy, point_at
from estates.trial import describe
from locks import MAIN
from registry import Identity, Registry
from release import Release
from sandbox import Sandbox, launcher, write
from services.azure import Azure, Azurite
from services.gcs import Gcs
from services.gitlab import GitLab
from services.hcp import Hcp
from services.s3 import S3
from services.server import Pki


def pytest_configure(config):
    config.addinivalue_line("markers", "wheel: needs `maturin build` to have run")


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


@pytest.fixture
def release(tmp_path_factory):
    with closing(Release(tmp_path_factory.mktemp("release"))) as release:
        yield release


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


@pytest.fixture(scope="session")
def pki(tmp_path_factory):
    return Pki.create(tmp_path_factory.mktemp("pki"))


@pytest.fixture(scope="session")
def azurite(pki):
    with closing(Azurite(pki)) as azurite:
        yield azurite


@pytest.fixture
def azurerm(box, azurite):
    with closing(Azure(box, azurite)) as service:
        yield service


@pytest.fixture
def gcs(box, pki):
    with closing(Gcs(box, pki)) as service:
        yield service


@pytest.fixture
def http(box):
    with closing(GitLab(box)) as service:
        yield service


@pytest.fixture
def remote(box, pki):
    with closing(Hcp(box, pki, "remote")) as service:
        yield service


@pytest.fixture
def cloud(box, pki):
    with closing(Hcp(box, pki, "cloud")) as service:
        yield service


@pytest.fixture
def s3(box, moto, bucket, pki):
    with closing(S3(box, moto, bucket, pki)) as service:
        yield service


@pytest.fixture(params=["s3", "azurerm", "gcs", "http", "remote", "cloud"])
def service(request):
    """Each backend in turn."""
    return request.getfixturevalue(request.param)
