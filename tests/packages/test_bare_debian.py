"""Each package in a Debian root that has nothing else installed. Needs root."""

import contextlib
import shutil
import subprocess
import zipfile

import happybase
import pytest

from harness.packages import built
from harness.server import ROOT
from integration.install.launch import serving

pytestmark = pytest.mark.timeout(900)

# The mounts are private to the command, and end with it.
ENTER = """#!/bin/sh
exec unshare --mount sh -ec 'mount --rbind /dev "$0/dev"; mount --types proc proc "$0/proc"
  exec chroot "$0" env --ignore-environment PATH=/usr/sbin:/usr/bin "$@"' {root} {program} "$@"
"""


@pytest.fixture(params=["bookworm", "trixie"])
def root(request, tmp_path):
    bare = ROOT / f"build/distro/bare-{request.param}"
    subprocess.run([ROOT / "tests/distro/make-root", request.param, bare], check=True)
    subprocess.run(["cp", "--archive", bare, tmp_path / "root"], check=True)
    yield tmp_path / "root"
    shutil.rmtree(tmp_path / "root")


def inside(root, program):
    """A script that runs the program in the root."""
    script = root.with_name(program.replace("/", "-"))
    script.write_text(ENTER.format(root=root, program=program))
    script.chmod(0o755)
    return script


def check_program(root, program):
    rowgate = inside(root, program)
    with (
        serving("--temporary", "--port", 0, binary=rowgate) as server,
        contextlib.closing(happybase.Connection("127.0.0.1", server.port)) as connection,
    ):
        connection.create_table("t", {"f": {}})
        connection.table("t").put(b"r", {b"f:q": b"v"})
        assert connection.table("t").row(b"r") == {b"f:q": b"v"}

        # Host names and character sets need modules of the root's own glibc.
        (root / "rows.csv").write_bytes("key,f:q\ne,€\n".encode("cp1252"))
        flags = "--server", f"localhost:{server.port}", "--key", "key", "--encoding", "cp1252"
        subprocess.run([rowgate, "import", *flags, "t", "/rows.csv"], check=True)
        assert connection.table("t").row(b"e") == {b"f:q": "€".encode()}


def test_the_tarball_runs_from_any_directory_and_through_a_link(root):
    (root / "srv/my tools").mkdir()
    subprocess.run(["tar", "-xf", built(".tar.gz"), "--strip-components=1", "-C", root / "srv/my tools"], check=True)
    (root / "usr/bin/rowgate").symlink_to("/srv/my tools/bin/rowgate")
    check_program(root, "rowgate")


def test_the_program_of_the_wheel_needs_no_python(root):
    zipfile.ZipFile(built(".whl")).extractall(root / "opt")
    [program] = root.glob("opt/*.data/data/bin/rowgate")
    program.chmod(0o755)
    check_program(root, f"/{program.relative_to(root)}")


def test_the_debian_package_brings_what_it_needs(root):
    shutil.copy(built(".deb"), root / "rowgate.deb")
    apt = inside(root, "apt-get")
    subprocess.run([apt, "update", "-qq"], check=True)
    subprocess.run([apt, "install", "-qq", "--yes", "--no-install-recommends", "/rowgate.deb"], check=True)
    check_program(root, "rowgate")
