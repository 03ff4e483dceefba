import pytest

from harness.server import Server, run
from integration.tls import certificates
from integration.tls.sockets import PASSWORD, SocketClient, connect


@pytest.fixture(scope="session")
def ca(tmp_path_factory):
    return certificates.make(tmp_path_factory.mktemp("certificates"), "Our CA", is_ca=True)


@pytest.fixture(scope="session")
def other_ca(ca):
    return certificates.make(ca.cert.parent, "Another CA", is_ca=True)


@pytest.fixture(scope="session")
def identity(ca):
    return ca.issue("server")


@pytest.fixture(scope="session")
def ada(ca):
    return ca.issue("ada")


@pytest.fixture(scope="session")
def users(tmp_path_factory):
    """A users file in which ada is an admin of everything."""
    path = tmp_path_factory.mktemp("users") / "users"
    result = run("user", "add", "ada", "--auth", path, "--admin", "*", input=f"{PASSWORD}\n")
    assert result.returncode == 0, result.stderr
    return path


@pytest.fixture(scope="module")
def offering(tmp_path_factory, identity):
    """A server that speaks TLS and plain text, to anyone."""
    with Server(tmp_path_factory.mktemp("offering") / "data", *identity.flags()) as server:
        yield server


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, ca, identity, users):
    """A server that requires TLS, and a password or a certificate."""
    flags = [*identity.flags(), "--require-tls", "--tls-client-ca", ca.cert, "--auth", users]
    with Server(tmp_path_factory.mktemp("guarded") / "data", *flags) as server:
        yield server


@pytest.fixture
def guarded_table(guarded, ca, ada, table_name):
    with SocketClient(connect(guarded.port, ca.trusting_context(ada))) as client:
        client.createTable(table_name, [{"name": "f"}])
    return table_name
