"""Flags, ROWGATE_* variables and the --config file."""

import re

import pytest

from harness.server import ROOT, run
from integration.install.launch import serving


def serve_flags():
    return set(re.findall(r"^  --([\w-]+)", run("serve", "--help").stdout, re.M))


def refusal(folder, *flags, env=None, file=None):
    """The message of a start that must fail without making anything. `file` is the content of --config."""
    if file is not None:
        (folder / "a.conf").write_bytes(file.encode(errors="surrogateescape"))
        flags = ("--config", "a.conf", *flags)
    result = run("serve", *flags, env=env, cwd=folder)
    assert result.returncode == 2, result.stderr
    assert {path.name for path in folder.iterdir()} <= {"a.conf"}
    return result.stderr


@pytest.mark.parametrize(
    ("flags", "env", "mib"),
    [([], {}, 32), ([], {"ROWGATE_MEMORY": ""}, 32), ([], {"ROWGATE_MEMORY": "48MiB"}, 48)]
    + [(["--memory", "1GiB", "--memory", "64MiB"], {"ROWGATE_MEMORY": "48MiB"}, 64)],
)
def test_flags_beat_variables_which_beat_the_file(tmp_path, flags, env, mib):
    (tmp_path / "a.conf").write_text("[serve]\nport=0\ntemporary=true\nmemory=32MiB\n")
    with serving(*flags, env=env | {"ROWGATE_CONFIG": tmp_path / "a.conf"}) as server:
        pass
    assert f"with {mib} MiB of memory" in server.log


def test_a_file_from_any_editor_with_lists_and_paths_that_start_from_its_folder(tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/a.conf").write_text(
        "\ufeff# Ours\r\n\r\n[serve]\r\n  data = mes données \r\nport=0; 0,0;", "utf-8"
    )
    with serving("--config", "etc/a.conf", cwd=tmp_path, env={"LC_ALL": "C"}) as server:
        pass
    assert len(server.rest.split()) == 2
    assert (tmp_path / "etc/mes données/FORMAT").exists()


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ('"store"', "store"),
        ("'my #1 store'  # ours", "my #1 store"),
        ("store ; ours, see /etc", "store"),
        ('"~/store"', "home/store"),
        ("o'brien", "o'brien"),
    ],
)
@pytest.mark.parametrize("source", ["file", "variable"])
def test_a_value_means_what_it_looks_like(tmp_path, source, value, name):
    line, env = (f"data={value}", {}) if source == "file" else ("", {"ROWGATE_DATA": value})
    (tmp_path / "a.conf").write_text(f'[serve]\nport="0;0" # any\nmemory=32MiB #small\n{line}\n')
    with serving("--config", "a.conf", cwd=tmp_path, env=env | {"HOME": tmp_path / "home"}) as server:
        pass
    assert "with 32 MiB" in server.log and len(server.rest.split()) == 1
    assert list(tmp_path.rglob("FORMAT")) == [tmp_path / name / "FORMAT"]


def test_a_flag_has_a_home_and_a_directory_with_an_odd_name_stays_in_use(tmp_path):
    (tmp_path / '"store"').mkdir()
    for flags in (["--data=~/flag"], []):
        with serving("--port=0", *flags, cwd=tmp_path, env={"HOME": tmp_path, "ROWGATE_DATA": '"store"'}):
            pass
    assert {path.parent for path in tmp_path.rglob("FORMAT")} == {tmp_path / "flag", tmp_path / '"store"'}


def test_a_stronger_source_replaces_a_list_moves_the_data_and_turns_a_switch_off(tmp_path):
    (tmp_path / "a.conf").write_text("[serve]\ndata=kept\nport=0;0;0\nrequire-tls=true\n")
    with serving(
        "--config", "a.conf", "--temporary", "--port=0", cwd=tmp_path, env={"ROWGATE_REQUIRE_TLS": "False"}
    ) as server:
        pass
    assert server.rest == ""
    assert not (tmp_path / "kept").exists()


def test_every_flag_has_a_key_a_variable_and_a_row_in_the_manual(tmp_path):
    flags = serve_flags()
    assert len(flags) > 25
    assert sorted(re.findall(r"^\| `--([\w-]+)", (ROOT / "docs/configuration.md").read_text(), re.M)) == sorted(flags)
    keys = flags - {"config", "version"}
    file = "[serve]\n" + "".join(f"{key}=x\n" for key in keys) + "last=1"
    env = {"ROWGATE_" + key.upper().replace("-", "_"): "x" for key in keys}
    message = refusal(tmp_path, file=file, env=env)
    assert "unknown key 'last'" in message
    assert not any(variable in message for variable in env)


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        ("[serve]\n\nmemroy=1GiB", "a.conf, line 3: unknown key 'memroy'; the nearest known one is 'memory'"),
        ("# Ours\r[serve]\rmemroy=1GiB\r", "a.conf, line 3: unknown key 'memroy'"),
        ("[serve]\nread_only=true", "the nearest known one is 'read-only'"),
        ("[serve]\nport[de]=1", "unknown key 'port[de]'"),
        ("[serve]\nconfig=a.conf", "unknown key 'config'"),
        ("[server]\nport=1", "line 1: unknown group [server]; the only one is [serve]"),
        ("port=1", "line 1: the line [serve] must come before"),
        ("[serve]\ntemporary", "line 2: expected KEY=VALUE"),
        ("[serve]\nport=1\nport=2", "line 3: port is given twice; put all values on one line"),
        ("[serve]\nport=1;http", "port (a.conf, line 2) takes a number up to 65535, not 'http'"),
        ("[serve]\nread-only=", "read-only (a.conf, line 2) takes true or false"),
        ("[serve]\nauth=", "auth (a.conf, line 2) needs the name of a file"),
        ("[serve]\nport=;", "port (a.conf, line 2) takes a number"),
        ("[serve]\ndata=a\\b", "each backslash doubled"),
        *[
            (f"[serve]\n{line}", "has a quote or a comment")
            for line in ('data="a', "data=“a”", "data=a #1", "data=a#b", "data=a;", 'data="a" b', 'allow-host="a";"b"')
        ],
        ("[serve]\ndata=$HOME/store", "line 2: data has a variable"),
        ("[serve]\ndata=~ada/store", "not expanded"),
        ("[serve]\ndata=\udcff", "must be UTF-8"),
        ("[serve]\n\0auth=users", "not UTF-8 text"),
        pytest.param("#" * 2**20 + "\n", "larger than 1 MiB", id="huge"),
    ],
)
def test_a_bad_file_is_refused_with_the_line(tmp_path, file, reason):
    assert reason in refusal(tmp_path, file=file)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--config missing", "'missing': No such file"),
        ("--config .", "Is a directory"),
        ("ROWGATE_MEMORY=lots", "ROWGATE_MEMORY takes a size"),
        ("ROWGATE_READ_ONLY=perhaps", "ROWGATE_READ_ONLY takes true or false"),
        ("ROWGATE_READONLY=1", "ROWGATE_READONLY is unknown; did you mean ROWGATE_READ_ONLY?"),
        ("ROWGATE_PROT=1", "did you mean ROWGATE_PORT?"),
        ("--data d --temporary", "--data and --temporary cannot be used together"),
        ("--data d --cluster localhost:1", "--data and --cluster cannot"),
        ("ROWGATE_TEMPORARY=1 ROWGATE_CLUSTER=localhost:1", "ROWGATE_TEMPORARY and ROWGATE_CLUSTER cannot"),
        ("--cluster localhost:1 --sync always", "--cluster and --sync cannot"),
        ("ROWGATE_AUTH=users --anonymous", "ROWGATE_AUTH and --anonymous cannot"),
        ("--tls-key k", "--tls-key needs --tls-cert"),
        ("--tls-cert c", "--tls-cert needs --tls-key"),
        ("--tls-client-ca c", "--tls-client-ca needs --tls-cert"),
        ("ROWGATE_REQUIRE_TLS=yes", "ROWGATE_REQUIRE_TLS needs --tls-cert"),
    ],
)
def test_bad_settings_are_refused_with_their_source(tmp_path, words, reason):
    env = dict(word.split("=") for word in words.split() if "=" in word)
    assert reason in refusal(tmp_path, *(word for word in words.split() if "=" not in word), env=env)


def test_variables_of_clients_and_container_platforms_do_not_stop_the_start():
    quiet = {
        "ROWGATE_PORT": "tcp://127.0.0.1:9090",
        "ROWGATE_THRIFT1_PORT": "tcp://127.0.0.1:9091",
        "ROWGATE_PORT_9090_TCP_ADDR": "127.0.0.1",
        "ROWGATE_SERVICE_HOST": "127.0.0.1",
        "ROWGATE_SERVICE_PORT_THRIFT": "9090",
        "ROWGATE_PASSWORD": "hunter2",
        "ROWGATE_TO_PASSWORD": "hunter2",
        "ROWGATE_VERSION": "0.1.0",
    }
    noted = dict.fromkeys(["ROWGATE_BIN", "ROWGATE_HOST", "ROWGATE_ROOT", "ROWGATE_URL"], "hunter2")
    with serving("--temporary", "--thrift2-port", "0", env=quiet | noted) as server:
        pass
    assert set(re.findall(r"Ignoring the variable (\w+)", server.log)) & {*quiet, *noted} == set(noted)
    assert "hunter2" not in server.log
