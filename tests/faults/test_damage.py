"""A flipped byte or a missing file is an error that names the region. Other regions and tables go on."""

import fcntl
import os
import shutil
import urllib.error

import pytest

from faults.tables import KIB, create, put, refusal, scan
from harness import raw
from harness.server import Server, free_port, run, wait_until

LOW, HIGH = [b"a%02d" % number for number in range(40)], [b"z"]


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0x10
    path.write_bytes(content)


def remove(path):
    path.unlink()


DAMAGES = [(kind, damage) for kind in ("*.ldb", "MANIFEST-*", "CURRENT") for damage in (flip, remove)]
DAMAGES.append(("*.log", remove))  # which is empty


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """The rows of LOW are in regions/1: half of them in a table file, and half in the WAL."""
    with Server(tmp_path_factory.mktemp("sound") / "data") as server:
        create(server, split_keys=[b"m"])
        server.restart()  # which moves the catalog's first record to a table file
        create(server, "other")
        put(server.client(), LOW[::2], KIB)
        server.client("Admin").flushRegions("t")
        put(server.client(), LOW[1::2] + HIGH, KIB)
        server.kill()
    return server.data


@pytest.fixture
def data(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "data")


def complaint(server):
    """The cause that /-/healthy gives, or None."""
    try:
        raw.fetch(server, "/-/healthy")
    except urllib.error.HTTPError as error:
        with error:
            assert error.code == 503
            return error.read().decode()
    return None


def assert_only_the_first_region_fails(server):
    client = server.client()
    for message in (refusal(scan, client, KIB), refusal(client.getRows, "t", LOW)):
        assert "Region t,," in message
        assert "(regions/1) is damaged" in message
    put(client, [b"y"], KIB)
    assert scan(client, KIB, startRow=b"m") == [b"y", *HIGH]
    put(client, [b"row"], KIB, "other")
    assert scan(client, KIB, "other") == [b"row"]


@pytest.mark.parametrize(("kind", "damage"), DAMAGES)
def test_a_damaged_file_fails_only_its_region(start_server, data, kind, damage):
    damage(max(data.glob(f"regions/1/{kind}")))
    assert_only_the_first_region_fails(start_server(data=data))


def test_a_missing_folder_is_not_taken_for_an_empty_region(start_server, data):
    shutil.rmtree(data / "regions/1")
    server = start_server(data=data)
    assert "(regions/1) is damaged" in complaint(server)
    assert_only_the_first_region_fails(server)
    assert not (data / "regions/1").exists()


def test_a_file_that_is_cut_short_under_the_server_fails_only_its_region(start_server, data):
    server = start_server(data=data)
    assert scan(server.client(), KIB) == LOW + HIGH
    assert complaint(server) is None
    os.truncate(min(data.glob("regions/1/*.ldb")), 0)
    assert_only_the_first_region_fails(server)
    assert "(regions/1) is damaged" in complaint(server)


@pytest.mark.unsanitized
def test_the_scrub_finds_rot_that_nobody_reads(start_server, data):
    flip(max(data.glob("regions/1/*.ldb")))
    server = start_server(data=data)
    assert "(regions/1) is damaged" in wait_until(lambda: complaint(server))
    wait_until(lambda: "Found by the scrub: Region t,," in server.log)


@pytest.mark.parametrize("locked", ["FORMAT", "."])
def test_either_lock_keeps_a_server_out(data, locked):
    """NFS shows other machines only the lock of the file, and the first release takes only that of the directory."""
    holder = os.open(data / locked, os.O_RDONLY)
    fcntl.flock(holder, fcntl.LOCK_EX)
    result = run("serve", "--data", data, "--port", free_port(), timeout=20)
    os.close(holder)
    assert result.returncode == 1
    assert "is in use" in result.stderr


@pytest.mark.parametrize(("kind", "damage"), DAMAGES)
def test_a_damaged_catalog_stops_the_start_and_costs_no_region(data, kind, damage):
    damage(max(data.glob(f"catalog/{kind}")))
    files = sorted(data.glob("regions/*/*"))
    result = run("serve", "--data", data, "--port", free_port(), timeout=20)
    assert result.returncode == 1
    assert "catalog" in result.stderr
    assert sorted(data.glob("regions/*/*")) == files
