"""Finding the cluster, and saying why that fails."""

import contextlib
import subprocess
import urllib.error
import urllib.request

import pytest

from cluster.faults.relay import REFUSAL_ID, fail_with, failure_frame
from harness.server import ENVIRONMENT, ROWGATE, Gateway, free_port, run, wait_until

KERBEROS = failure_frame(REFUSAL_ID, "security.AccessDeniedException", "Authentication is required", final=True)


def fail_to_serve(address, **options):
    result = run("serve", "--cluster", address, "--port", free_port(), **options)
    assert result.returncode != 0
    return result.stderr


def fail_to_list(address):
    result = run("shell", "--cluster", address, "-c", "list")
    assert result.returncode != 0
    return result.stderr


@contextlib.contextmanager
def starting_gateway(address, folder):
    """Gives a function that reads its log."""
    command = [ROWGATE, "serve", "--cluster", address, "--port", str(free_port())]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stderr=log, cwd=folder, env=ENVIRONMENT) as gateway,
    ):
        try:
            yield (folder / "log").read_text
            assert gateway.poll() is None
        finally:
            gateway.terminate()


FORMS = ["{relay}", "{dead},{relay}", "zk://{server}", "zk://{dead},{server}/hbase/"]
HBASES_FORMS = [
    "127.0.0.1,{server}",
    "{server}:/hbase",
    "{dead},127.0.0.1,{dead}:{port}:/hbase",
    "hbase+zk://{server}/hbase",
    "hbase+rpc://{relay}",
]


@pytest.mark.parametrize("form", FORMS + HBASES_FORMS)
def test_cluster_is_found(tmp_path, server, relay, table, form):
    address = form.format(relay=relay.address, server=server.address, port=server.port, dead=f"127.0.0.1:{free_port()}")
    with Gateway(tmp_path / "gateway", address) as gateway:
        assert table.encode() in gateway.client().getTableNames()
        assert gateway.client().getRow(table, "r", {}) == []
    assert relay.count("Get") == 1


def test_cluster_that_is_starting_is_waited_for(tmp_path, relay):
    relay.plan("GetClusterId", [fail_with("ipc.ServerNotRunningYetException")] * 2)
    with Gateway(tmp_path / "gateway", relay.address):
        assert relay.count("GetClusterId") == 3


def test_master_that_has_no_id_yet_is_waited_for(relay):
    relay.plan("GetClusterId", [fail_with("java.io.IOException", text="")] * 5)
    assert run("shell", "--cluster", relay.address, "-c", "list").returncode == 0


@pytest.mark.parametrize(
    "address",
    ["", "host", "host:0", "host:65536", "a:1,", ",a:1", ":1", "zk://", "zk://a:0", ":/hbase", "http://host:1"],
)
def test_bad_address_is_explained(address):
    assert "is not the address of a cluster" in fail_to_serve(address)


@pytest.mark.parametrize("scheme", ["", "zk://"])
def test_unreachable_cluster_is_named(scheme):
    address = f"{scheme}127.0.0.1:{free_port()}"
    message = fail_to_list(address)
    assert f"Cannot reach the HBase cluster at {address}" in message
    assert "Connection refused" in message


def test_gateway_waits_for_a_cluster_that_is_down_and_says_why(tmp_path, relay):
    relay.crash()
    with starting_gateway(relay.address, tmp_path) as log:
        wait_until(lambda: f"Waiting for the cluster: Cannot reach the HBase cluster at {relay.address}" in log())
        assert "Connection refused" in log()
        with relay:
            wait_until(lambda: "Ready" in log())
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


@pytest.mark.parametrize("answer", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n"])
def test_port_of_something_else_is_explained(relay, answer):
    relay.refusal = answer
    assert "Name the RPC port of a master" in fail_to_list(relay.address)


@pytest.mark.parametrize("form", ["{relay}", "zk://{server}/hbase"])
def test_kerberos_is_named(server, relay, form):
    relay.refusal = KERBEROS
    assert "requires Kerberos" in fail_to_serve(form.format(relay=relay.address, server=server.address))


def test_gateway_tells_of_an_outage_and_outlives_it(gateway, relay, table):
    relay.crash()
    with pytest.raises(urllib.error.HTTPError) as unhealthy:
        urllib.request.urlopen(f"{gateway.url}/-/healthy")
    assert b"Cannot reach the HBase cluster" in unhealthy.value.read()
    with urllib.request.urlopen(f"{gateway.url}/-/metrics") as metrics:
        assert f"rowgate_memory_budget_bytes {512 << 20}\n".encode() in metrics.read()
    with relay:
        assert gateway.client().getRow(table, "r", {}) == []
