"""HBase's Java client logs in to rowgate with the ticket cache, and the settings that it has for a real cluster."""

import fcntl
import os
import subprocess

import pytest

from harness.kdc import REALM, kerberos_site, write_site
from harness.server import ROOT

CLIENTS = ROOT / "clients"
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def tour(kerberized, kdc, tickets, tmp_path):
    """tour(user, settings) runs clients/java/native's tour of the API."""
    with (CLIENTS / "CMakeLists.txt").open() as lock:  # other test processes build it too
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["make", "--silent", "-C", CLIENTS / "java"], check=True)

    def run(user, settings):
        server, env = kerberized(), tickets[user]
        write_site(tmp_path / "hbase-site.xml", kerberos_site(server.port) | settings)
        options = f"{QUICK_START} {kdc.java_options()} -Xbootclasspath/a:{tmp_path}"
        command = [CLIENTS / "java/run", "native", "Tour", server.address]
        env = os.environ | env | {"JDK_JAVA_OPTIONS": options}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120, check=False)

    return run


def test_the_tour_passes_with_privacy(tour):
    two_principals = {"hbase.master.kerberos.principal": f"HTTP/_HOST@{REALM}"}  # so it asks which one to use
    result = tour("ada", two_principals | {"hbase.rpc.crypto.encryption.aes.enabled": "true"})
    assert [line.endswith(": ok") for line in result.stdout.splitlines()] == [True] * 4, result.stderr


def test_a_reader_is_refused(tour):
    result = tour("bob", {"hbase.rpc.protection": "integrity"})
    assert f"AccessDeniedException: Insufficient permissions: the user bob@{REALM} lacks" in result.stderr


def test_a_stranger_is_refused(tour):
    assert "no user has the name of its principal" in tour("eve", {"hbase.rpc.protection": "authentication"}).stderr
