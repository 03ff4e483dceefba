"""Finding the cluster, and saying why that fails."""

import urllib.error
import urllib.request

import pytest

from cluster.faults.relay import REFUSAL_ID, fail_with, failure_frame
from harness.server import Gateway, free_port, run

KERBEROS = failure_frame(REFUSAL_ID, "security.AccessDeniedException", "Authentication is required", final=True)


def fail_to_serve(address, **options):
    result = run("serve", "--cluster", address, "--port", free_port(), **options)
    assert result.returncode != 0
    return result.stderr


@pytest.mark.parametrize("form", ["{relay}", "{dead},{relay}", "zk://{server}", "zk://{dead},{server}/hbase/"])
def test_cluster_is_found(tmp_path, server, relay, table, form):
    address = form.format(relay=relay.address, server=server.address, dead=f"127.0.0.1:{free_port()}")
    with Gateway(tmp_path / "gateway", address) as gateway:
        assert table.encode() in gateway.client().getTableNames()
        assert gateway.client().getRow(table, "r", {}) == []
    assert relay.count("Get") == 1


def test_cluster_that_is_starting_is_waited_for(tmp_path, relay):
    relay.plan("GetClusterId", [fail_with("ipc.ServerNotRunningYetException")] * 2)
    with Gateway(tmp_path / "gateway", relay.address):
        assert relay.count("GetClusterId") == 3


@pytest.mark.parametrize("address", ["", "host", "host:0", "host:65536", "a:1,", ":1", "zk://", "http://host:1"])
def test_bad_address_is_explained(address):
    assert "is not the address of a cluster" in fail_to_serve(address)


@pytest.mark.parametrize("scheme", ["", "zk://"])
def test_unreachable_cluster_is_named_and_leaves_no_folder(tmp_path, scheme):
    address = f"{scheme}127.0.0.1:{free_port()}"
    message = fail_to_serve(address, cwd=tmp_path)
    assert f"Cannot reach the HBase cluster at {address}" in message
    assert "Connection refused" in message
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("answer", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n"])
def test_port_of_something_else_is_explained(relay, answer):
    relay.refusal = answer
    assert "Name the RPC port of a master" in fail_to_serve(relay.address)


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
