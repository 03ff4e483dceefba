"""The Debian package and `cmake --install`, both made from the build under test."""

import gzip
import re
import shlex
import subprocess

import happybase
import pytest

from harness.server import ROOT, ROWGATE, run
from integration.install.launch import serving

pytestmark = pytest.mark.unsanitized


def output_of(*command):
    return subprocess.check_output(command, text=True)


def commands():
    return re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)


def flags_of(command):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", run(command, "--help").stdout, re.M))


def started_by(unit):
    return shlex.split(re.search(r"^ExecStart=(.*)", unit.read_text(), re.M)[1])


def test_the_package_unpacks_and_serves_with_its_own_settings(tmp_path):
    output_of("cpack", "--config", ROWGATE.parent / "CPackConfig.cmake", "-B", tmp_path)
    [package] = tmp_path.glob("rowgate_*.deb")
    root = tmp_path / "root"
    output_of("dpkg-deb", "--raw-extract", package, root)
    assert re.search(
        r"^Depends: adduser, .*libglib2.0-0.*libthrift-c-glib0", (root / "DEBIAN/control").read_text(), re.M
    )
    assert {path.name for path in root.glob("usr/share/rowgate/thrift/*")} == {
        p.name for p in ROOT.glob("thrift/*.thrift")
    }
    shipped = {path.name for path in root.glob("usr/share/rowgate/monitoring/*")}
    assert shipped == {"alerts.yml", "grafana-dashboard.json"}
    assert (root / "usr/share/man/man1/rowgate.1.gz").exists()
    assert (root / "usr/share/bash-completion/completions/rowgate").exists()

    config = (root / "DEBIAN/conffiles").read_text().strip()
    assert started_by(root / "lib/systemd/system/rowgate.service") == ["/usr/bin/rowgate", "serve", "--config", config]
    flags = "--config", f"{root}{config}", "--data", tmp_path / "data", "--port", 0
    with serving(*flags, binary=root / "usr/bin/rowgate") as server:
        connection = happybase.Connection("127.0.0.1", server.port)
        connection.create_table("t", {"f": {}})
        connection.table("t").put(b"r", {b"f:q": b"v"})
        assert connection.table("t").row(b"r") == {b"f:q": b"v"}
        connection.close()


def test_an_install_follows_its_prefix_keeps_settings_and_documents_every_flag(tmp_path):
    config = tmp_path / "etc/rowgate/rowgate.conf"
    config.parent.mkdir(parents=True)
    config.write_text("mine")
    output_of("cmake", "--install", ROWGATE.parent, "--prefix", tmp_path)
    assert config.read_text() == "mine"
    unit = tmp_path / "lib/systemd/system/rowgate.service"
    assert started_by(unit) == [str(tmp_path / "bin/rowgate"), "serve", "--config", str(config)]

    page = gzip.decompress((tmp_path / "share/man/man1/rowgate.1.gz").read_bytes()).decode().replace("\\-", "-")
    sections = dict(section.split("\n", 1) for section in page.split("\n.SS rowgate ")[1:])
    assert list(sections) == commands()
    for command, text in sections.items():
        assert set(re.findall(r"^\.TP\n\\fB\\&(?:-\w, )?(--[\w-]+)", text, re.M)) == flags_of(command) - {"--help"}


def test_the_keys_that_the_default_file_suggests_exist():
    keys = re.findall(r"^#?([\w-]+)=", (ROOT / "server/packaging/rowgate.conf").read_text(), re.M)
    assert len(keys) > 5
    assert {f"--{key}" for key in keys} <= flags_of("serve")


def completions(*words):
    script = """
        source "$0"
        compopt() { echo "<$2>"; }
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _rowgate "$1" "${@: -1}" "${@: -2:1}"
        echo "${COMPREPLY[@]}"
    """
    return set(output_of("bash", "-c", script, ROOT / "server/packaging/completion.bash", ROWGATE, *words).split())


def test_completion_offers_commands_flags_and_values():
    assert completions("") == {*commands(), "--help", "--version"}
    for command in commands():
        assert completions(command, "--") == flags_of(command)
    assert completions("user", "") == {"add", "remove", "list"}
    assert completions("serve", "--sync", "") == completions("serve", "--sync", "=") == {"second", "always"}
    assert completions("serve", "--sync", "=", "a") == {"always"}
    assert completions("serve", "--data", "") == {"<dirnames>"}
    assert completions("serve", "--config", "") == completions("import", "t", "") == {"<default>"}
    assert completions("serve", "--port", "") == completions("shell", "-c", "") == set()
