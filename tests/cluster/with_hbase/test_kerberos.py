"""A gateway in front of an HBase that requires Kerberos, checks rights, and offers TLS."""

import contextlib
import itertools
import random
import time

import pytest

from cluster.reference import HBase
from cluster.with_hbase import test_suites
from cluster.with_hbase.conftest import QUICK_START, SETTINGS, TIMEOUTS
from conformance.check import SUITES
from harness.kdc import REALM, Kdc, kerberos_site, write_site
from harness.server import Gateway, run
from integration.access.logins import HttpClient, write_users
from integration.tls import certificates

ACCESS_CONTROLLER = "org.apache.hadoop.hbase.security.access.AccessController"
TICKET_LIFE_S = 10


class KerberizedHBase(HBase):
    """The principal gateway may do everything, and may act for the superuser ada and for bob, who has no rights."""

    def __init__(self, folder, kdc):
        self.kdc = kdc
        self.keytab = kdc.keytab("gateway", life=f"{TICKET_LIFE_S}s")
        self.authority = certificates.make(folder, "ca", is_ca=True)
        identity, own_keytab = self.authority.issue("localhost"), kdc.keytab("hbase/localhost")
        (folder / "keys.pem").write_bytes(identity.key.read_bytes() + identity.cert.read_bytes())
        hadoop = {
            "hadoop.security.authorization": "true",  # or anybody may be a proxy user
            "hadoop.proxyuser.gateway.hosts": "*",
            "hadoop.proxyuser.gateway.users": "ada,bob",
        }
        settings = {
            "hbase.security.authentication": "kerberos",
            "hbase.security.authorization": "true",
            "hbase.superuser": "gateway,ada",
            "hbase.rpc.protection": "privacy,integrity,authentication",
            "hbase.server.netty.tls.enabled": "true",
            "hbase.rpc.tls.keystore.location": folder / "keys.pem",
            "hbase.rpc.tls.truststore.location": self.authority.cert,
            "hbase.rpc.tls.truststore.type": "PEM",
            **{f"hbase.coprocessor.{part}.classes": ACCESS_CONTROLLER for part in ("master", "region", "regionserver")},
            **{f"hbase.{part}.kerberos.principal": f"hbase/localhost@{REALM}" for part in ("master", "regionserver")},
            **{f"hbase.{part}.keytab.file": own_keytab for part in ("master", "regionserver")},
        }
        super().__init__(folder, SETTINGS | TIMEOUTS | settings, f"{QUICK_START} {kdc.java_options(hadoop)}")
        self._sites = itertools.count()

    def wait_for_master(self, master):
        flags = ["--hbase-site", self.site(), "--keytab", self.keytab]
        master.wait_for(lambda: run("shell", "-n", *flags, "-c", "scan 'hbase:acl'", env=self.kdc.env).returncode == 0)

    def site(self, protection="privacy"):
        return write_site(self._folder / f"{next(self._sites)}.xml", kerberos_site(self.zookeeper_port, protection))

    def gateway(self, name, *flags, protection="privacy"):
        flags = ("--hbase-site", self.site(protection), "--cluster-keytab", self.keytab, *flags)
        return Gateway(name, self.master, *flags, env=self.kdc.env)


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        kdc = stack.enter_context(Kdc(tmp_path_factory.mktemp("kdc")))
        yield stack.enter_context(KerberizedHBase(tmp_path_factory.mktemp("hbase"), kdc))


@pytest.fixture(scope="module")
def server(secure, tmp_path_factory):
    with secure.gateway(tmp_path_factory.mktemp("secure") / "gateway") as gateway:
        yield gateway


@pytest.mark.parametrize("suite", SUITES, ids=lambda suite: suite.stem)
def test_thrift_suites_pass_with_privacy(server, suite):
    test_suites.test_thrift(server, suite)


def test_rest_suite_passes_with_privacy(server):
    test_suites.test_rest(server)


@pytest.mark.parametrize("has_tls", [False, True])
@pytest.mark.parametrize("protection", ["authentication", "integrity", "privacy"])
def test_every_protection_carries_a_large_cell(secure, table, tmp_path, protection, has_tls):
    tls = ["--cluster-tls-ca", secure.authority.cert, *secure.authority.issue("localhost").flags("cluster-")]
    value = random.Random(1).randbytes(5 << 20)
    with secure.gateway(tmp_path / "gateway", *tls * has_tls, protection=protection) as gateway:
        client = gateway.client(1)
        client.mutateRow(table, "r", [{"column": "f:q", "value": value}])
        assert client.get(table, "r", "f:q")[0]["value"] == value


def test_do_as_is_a_proxy_user_after_the_first_ticket_has_expired(secure, thrift1, table, tmp_path):
    thrift1.mutateRow(table, "r", [{"column": "f:q", "value": "v"}])
    users = write_users(tmp_path / "users", {"user hue": "read=*\nact-for=*"})
    with secure.gateway(tmp_path / "gateway", "--auth", users) as gateway, HttpClient(gateway, "hue") as http:
        time.sleep(TICKET_LIFE_S + 1)  # each user below needs new connections
        assert http("GET", f"/{table}/r?doAs=ada").status == 200
        for user, cause in (("bob", "Insufficient permissions"), ("eve", "not allowed to impersonate")):
            response = http("GET", f"/{table}/r?doAs={user}")
            assert (response.status, cause in response.text, user in response.text) == (403, True, True), response.text


def test_a_command_without_a_login_is_told_so(secure):
    ticket = secure.kdc.kinit("ada")
    for flags, env, outcome in (
        (["--hbase-site", secure.site()], ticket, "row(s)"),
        (["--hbase-site", secure.site()], secure.kdc.env, "Run kinit"),
        (["--cluster", secure.master], ticket, "requires Kerberos"),
        (["--cluster", secure.zookeeper], ticket, "requires Kerberos"),
    ):
        result = run("shell", *flags, "-c", "list", env=env)
        assert outcome in result.stdout + result.stderr
