"""A full disk refuses writes with the cause, serves reads, loses nothing, and needs no restart afterwards."""

import contextlib
import itertools
import resource
import subprocess

import pytest

from faults.tables import KIB, create, put, random_key, refusal, regions_of, scan
from harness.server import Server, wait_until

SIZE = 16 * KIB


class SmallFileSystem:
    cause = "No space left on device"
    block_bytes = 4 * KIB

    def __init__(self, folder):
        self.ballast = folder / "ballast"

    def fill(self, _server):
        with contextlib.suppress(OSError), self.ballast.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(64 * KIB))

    def clear(self, _server):
        self.ballast.unlink()


class FewInodes:
    cause = "No space left on device"

    def __init__(self, folder):
        self.folder = folder
        self.names = itertools.count()

    def fill(self):
        with contextlib.suppress(OSError):
            while True:
                (self.folder / f"ballast-{next(self.names)}").touch()


class FileSizeLimit:
    """The limit leaves room for the server's own log, but not for a row."""

    cause = "File too large"
    block_bytes = 0

    def fill(self, server):
        server.limits = {"fsize": f"{SIZE // 2}:unlimited"}
        if server.process:
            resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (SIZE // 2, resource.RLIM_INFINITY))

    def clear(self, server):
        server.limits = {}
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))


@contextlib.contextmanager
def mounted(folder, options):
    folder.mkdir()
    result = subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], capture_output=True, check=False)
    if result.returncode != 0:
        pytest.skip(f"cannot mount a small file system: {result.stderr.decode().strip()}")
    try:
        yield folder
    finally:
        subprocess.run(["umount", folder], check=True)


@pytest.fixture(params=["file system", "file size limit"])
def disk(request, tmp_path):
    if request.param == "file size limit":
        yield FileSizeLimit()
        return
    with mounted(tmp_path / "data", "size=16m") as data:
        yield SmallFileSystem(data)


@pytest.fixture
def server(disk, tmp_path):
    with Server(tmp_path / "data") as server:
        create(server, split_keys=[b"8"])
        yield server


def write_until_refused(client, keys, table="t"):
    """Adds the acknowledged keys to `keys`, and returns the first error."""
    for key in map(random_key, itertools.count(len(keys))):
        if failure := refusal(put, client, [key], SIZE, table):
            return failure
        keys.append(key)


def assert_has_all(server, keys):
    assert set(keys) - set(scan(server.client(), SIZE)) == set()


def assert_recovers(server, keys):
    client, admin = server.client(), server.client("Admin")
    wait_until(lambda: "fault" not in admin.getStatus())
    more = [b"0-after", b"f-after"]
    put(client, more, SIZE)
    admin.splitRegion("t", None, b"4")
    server.kill()
    assert_has_all(server.start(), keys + more)


def test_writes_are_refused_until_there_is_room_again(disk, server):
    client, admin, keys = server.client(), server.client("Admin"), list(map(random_key, range(100)))
    put(client, keys, SIZE)
    disk.fill(server)
    for _ in range(20):
        assert disk.cause in write_until_refused(client, keys)
    assert disk.cause in admin.getStatus()["fault"]
    assert refusal(admin.splitRegion, "t")
    assert len(regions_of(admin)) == 2
    assert_has_all(server, keys)
    disk.clear(server)
    assert_recovers(server, keys)


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_restart_on_a_full_disk_serves_reads(disk, server, ending):
    keys = list(map(random_key, range(100)))
    put(server.client(), keys, SIZE)
    disk.fill(server)
    write_until_refused(server.client(), keys)
    getattr(server, ending)()
    disk.fill(server)
    assert_has_all(server.start(), keys)
    assert disk.cause in write_until_refused(server.client(), keys)
    disk.clear(server)
    assert_recovers(server, keys)


def test_the_reserve_is_there_as_soon_as_the_port_is(start_server):
    assert (start_server().data / "RESERVE").stat().st_size == 256 * KIB


def test_a_table_can_be_deleted_to_make_room_while_clients_go_on_writing(disk, server):
    create(server, "old", attributes={"note": "x" * disk.block_bytes})  # so that each change needs new blocks
    put(server.client(), map(random_key, range(300)), SIZE, "old")
    server.stop()  # which empties the WAL, or else the clients would fill its space with more than "old" has
    client, keys = server.start().client(), []
    put(client, [b"row"], SIZE, "old")
    disk.fill(server)
    for step in (client.disableTable, client.enableTable, client.disableTable, client.deleteTable):
        for _ in range(4):
            write_until_refused(client, keys)
        step("old")
    if isinstance(disk, FileSizeLimit):  # which deleting does not lift
        disk.clear(server)
    assert_recovers(server, keys)


def test_the_wal_gives_its_space_to_a_split(tmp_path):
    with mounted(tmp_path / "data", "size=16m") as data, Server(data) as server:
        create(server, split_keys=[b"8"])
        put(server.client(), map(random_key, range(380)), SIZE)
        admin = server.client("Admin")
        admin.flushRegions("t")
        admin.splitRegion("t", None, b"4")
        assert len(regions_of(admin)) == 3


def test_a_table_can_be_deleted_when_no_inode_is_left_even_after_a_kill(tmp_path):
    with mounted(tmp_path / "data", "size=16m,nr_inodes=200") as data, Server(data) as server:
        disk, keys = FewInodes(data), list(map(random_key, range(10)))
        create(server, split_keys=[b"8"])
        create(server, "old", split_keys=[b"%x" % digit for digit in range(1, 16)])
        put(server.client(), keys, SIZE)
        put(server.client(), keys, SIZE, "old")
        server.kill()
        disk.fill()
        client = server.start().client()
        assert disk.cause in server.client("Admin").getStatus()["fault"]
        assert_has_all(server, keys)
        assert disk.cause in write_until_refused(client, keys)
        client.disableTable("old")
        client.deleteTable("old")
        assert_recovers(server, keys)


def test_a_read_only_file_system_is_a_fault_before_any_write(tmp_path):
    with mounted(tmp_path / "data", "size=16m") as data, Server(data) as server:
        create(server)
        put(server.client(), [b"row"], SIZE)
        server.stop()
        subprocess.run(["mount", "-o", "remount,ro", data], check=True)
        assert "Read-only file system" in server.start().client("Admin").getStatus()["fault"]
        assert_has_all(server, [b"row"])


def test_a_region_that_opens_leaves_the_released_reserve_to_the_catalog(tmp_path):
    with mounted(tmp_path / "data", "size=16m") as data, Server(data) as server:
        disk, keys = SmallFileSystem(data), []
        create(server)
        create(server, "old", attributes={"note": "x" * disk.block_bytes})
        server.stop()
        disk.fill(server)
        client = server.start().client()
        client.disableTable("old")  # which releases the reserve
        assert disk.cause in write_until_refused(client, keys)
        assert keys == []
        client.deleteTable("old")
