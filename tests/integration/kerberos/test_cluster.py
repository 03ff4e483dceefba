"""The gateway and the commands log in to a cluster, which is another rowgate. tests/cluster/with_hbase/ has HBase."""

import contextlib
import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.kdc import kerberos_site, write_site
from harness.server import Gateway, free_port, run
from integration.access.logins import HttpClient, write_users
from integration.tls import certificates


@pytest.fixture
def site(tmp_path):
    """site(cluster, protection, **more) writes an hbase-site.xml for that server."""
    numbers = itertools.count()

    def write(cluster, protection="privacy", **more):
        return write_site(tmp_path / f"site{next(numbers)}.xml", kerberos_site(cluster.port, protection) | more)

    return write


@pytest.fixture
def start_gateway(kdc, tmp_path):
    with contextlib.ExitStack() as gateways:
        yield lambda cluster, *flags, env=kdc.env: gateways.enter_context(
            Gateway(tmp_path / "gateway", cluster.address, *flags, env=env)
        )


@pytest.fixture
def authority(tmp_path):
    return certificates.make(tmp_path, "ca", is_ca=True)


def shell(*flags, env, command="get 'open', 'r'"):
    result = run("shell", "-n", *flags, "-c", command, env=env)
    return result.stdout + result.stderr


@pytest.mark.concurrent
@pytest.mark.parametrize(
    ("protection", "has_tls"), [("authentication", True), ("integrity", False), ("privacy", False), ("privacy", True)]
)
def test_many_calls_share_a_secured_connection(kerberized, start_gateway, site, kdc, authority, protection, has_tls):
    cluster = kerberized("--protection", protection, *authority.issue("localhost").flags())
    flags = ["--hbase-site", site(cluster, protection), "--cluster-keytab", kdc.keytab("gateway")]
    gateway = start_gateway(cluster, *flags, *["--cluster-tls-ca", authority.cert] * has_tls)

    def put_and_get(seed):
        chance, client = random.Random(seed), gateway.client(1)
        for size in chance.sample([1, 100, 1000, 16_000, 65_500, 200_000, 2_000_000], 7):
            value = chance.randbytes(size)
            client.mutateRow("open", f"row{seed}", [{"column": "f:q", "value": value}])
            assert client.get("open", f"row{seed}", "f:q")[0]["value"] == value

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(put_and_get, range(6)))


def test_commands_use_the_ticket_cache_or_a_keytab(kerberized, site, tickets, kdc, start_server):
    cluster, keytab = kerberized(), kdc.keytab("gateway", "carol")
    assert "value=v" in shell("--hbase-site", site(cluster), env=tickets["bob"])
    assert "value=v" in shell("--cluster", cluster.address, "--keytab", keytab, env=kdc.env)
    own = {"hbase.client.keytab.file": keytab, "hbase.client.keytab.principal": "carol"}
    assert "user carol lacks" in shell("--hbase-site", site(cluster, **own), env=kdc.env, command="get 'hue', 'r'")
    target = start_server()
    flags = ["--from-hbase-site", site(cluster), "--from-keytab", keytab, "--from-principal", "carol"]
    assert run("copy", *flags, "--to", target.address, "--verify", "open", env=kdc.env).returncode == 0
    assert target.client(1).getTableNames() == [b"open"]


def test_a_seed_may_have_either_principal(kerberized, site, tickets):
    cluster = kerberized()
    other_master = site(cluster, **{"hbase.master.kerberos.principal": "HTTP/unknown"})
    flags = ["--cluster", cluster.address, "--hbase-site", other_master]
    assert "HTTP/unknown" in shell(*flags, env=tickets["ada"], command="list")  # only this needs the master
    assert "value=v" in shell(*flags, env=tickets["ada"], command="scan 'open'")


@pytest.mark.unsanitized
@pytest.mark.parametrize("source", ["keytab", "cache"])
def test_the_gateway_outlives_its_ticket(kerberized, start_gateway, site, kdc, users, source):
    write_users(users, {f"user brief-{source}": "read=open;hbase:meta"})
    cluster = kerberized()
    flags = ["--hbase-site", site(cluster)]
    if source == "keytab":
        gateway = start_gateway(cluster, *flags, "--cluster-keytab", kdc.keytab("brief-keytab", life="4s"))
    else:
        gateway = start_gateway(cluster, *flags, env=kdc.kinit("brief-cache", "-l", "6s", "-r", "1h"))
    time.sleep(4.5 if source == "keytab" else 6.5)
    assert gateway.client(1).getTableNames() == [b"open"]
    cluster.flags = cluster.flags[:4]  # without --init
    cluster.restart()
    assert gateway.client(1).get("open", "r", "f:q")[0]["value"] == b"v"


def test_a_failed_login_says_why(kerberized, start_server, site, kdc, tickets):
    expired = kdc.kinit("late", "-l", "1s")
    cluster, simple = kerberized("--protection", "privacy"), start_server()
    stale, _ = kdc.keytab("rekeyed"), kdc.keytab("rekeyed")
    unknown = {"hbase.regionserver.kerberos.principal": "hbase/elsewhere"}
    time.sleep(1)
    for flags, env, cause in (
        (["--cluster", cluster.address], kdc.env, "needs a login: Kerberos"),
        (["--hbase-site", site(cluster)], kdc.env, "Run kinit"),
        (["--hbase-site", site(cluster)], expired, "expired"),
        (["--hbase-site", site(cluster)], tickets["eve"], "no user has the name of its principal"),
        (["--hbase-site", site(cluster), "--keytab", stale], kdc.env, f"{stale}: Preauthentication failed"),
        (["--hbase-site", site(cluster), "--keytab", stale, "--principal", "ada"], kdc.env, "no key for ada"),
        (["--hbase-site", site(cluster), "--keytab", site(cluster)], kdc.env, "is not a keytab"),
        (["--hbase-site", site(cluster, **unknown)], tickets["ada"], "not found in Kerberos database"),
        (["--hbase-site", site(cluster, "integrity")], tickets["ada"], "privacy, but the client asks for integrity"),
        (["--hbase-site", site(simple)], tickets["ada"], "does not use Kerberos"),
        (["--keytab", stale, "--server", simple.address], kdc.env, "--keytab needs --cluster"),
    ):
        assert cause in shell(*flags, env=env)
    no_kdc = kdc.env | kdc.settings(port=free_port())
    assert "Cannot contact any KDC" in shell("--cluster", cluster.address, "--keytab", stale, env=no_kdc)


def test_tls_to_the_cluster(start_server, authority, tmp_path):
    flags = [*authority.issue("localhost").flags(), "--tls-client-ca", authority.cert, "--require-tls"]
    cluster, client = start_server(*flags), authority.issue("client")
    (tmp_path / "keys.pem").write_bytes(client.key.read_bytes() + client.cert.read_bytes())
    settings = {
        "hbase.masters": cluster.address,
        "hbase.client.netty.tls.enabled": "true",
        "hbase.rpc.tls.truststore.location": authority.cert,
        "hbase.rpc.tls.truststore.type": "PEM",
        "hbase.rpc.tls.keystore.location": tmp_path / "keys.pem",
    }
    java_settings = settings | {"hbase.rpc.tls.truststore.type": "JKS"}
    pem, jks = write_site(tmp_path / "pem.xml", settings), write_site(tmp_path / "jks.xml", java_settings)
    p12 = write_site(tmp_path / "p12.xml", settings | {"hbase.rpc.tls.keystore.location": "keys.p12"})
    off = write_site(tmp_path / "off.xml", settings | {"hbase.client.netty.tls.enabled": "false"})
    for flags, outcome in (
        (["--hbase-site", pem], "0 row(s)"),
        (["--hbase-site", p12], "hbase.rpc.tls.keystore.location is 'keys.p12', but takes only PEM"),
        (["--hbase-site", p12, *client.flags()], "0 row(s)"),
        (["--hbase-site", off, "--tls-ca", authority.cert], "0 row(s)"),
        (["--hbase-site", jks], "keytool"),
        (["--hbase-site", jks, "--tls-ca", authority.cert], "0 row(s)"),
        (["--cluster", cluster.address, "--tls-ca", authority.cert, *client.flags()], "0 row(s)"),
        (["--cluster", cluster.address, "--tls-ca", authority.cert], "wants a client certificate"),
        (["--cluster", cluster.address, "--tls", *client.flags()], "No trusted CA"),
        (["--cluster", start_server().address, "--tls"], "does not speak TLS"),
    ):
        assert outcome in shell(*flags, env={}, command="list")


def test_do_as_reaches_the_cluster_as_a_proxy_user(kerberized, start_gateway, site, kdc, tmp_path):
    cluster = kerberized()
    own_users = write_users(tmp_path / "own", {"user hue": "read=*\nact-for=*"})
    flags = ["--hbase-site", site(cluster), "--cluster-keytab", kdc.keytab("gateway"), "--auth", own_users]
    with HttpClient(start_gateway(cluster, *flags), "hue") as http:
        assert http("GET", "/open/r?doAs=carol").status == http("GET", "/secret/schema").status == 200
        assert "user carol lacks the right 'read' on 'secret'" in http("GET", "/secret/r?doAs=carol").text
        assert "user hue [for carol] lacks the right 'write'" in http("DELETE", "/open/r?doAs=carol").text
        assert "may not act for" in http("GET", "/open/r?doAs=ada").text
