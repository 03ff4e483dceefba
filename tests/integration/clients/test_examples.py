"""The example programs in Python, Go, Java and C, against the real binary."""

import os
import random
import re
import subprocess
import sys

import pytest

from harness.examples import CLIENTS, HEX_CELLS, build_examples
from harness.server import ROOT, ROWGATE

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module", autouse=True)
def built_programs():
    build_examples()


def output(*command, lines=()):
    text = "".join(f"{line}\n" for line in lines)
    result = subprocess.run(command, cwd=CLIENTS, input=text, stdout=subprocess.PIPE, text=True, check=True)
    return result.stdout.splitlines()


def assert_refused(line, family):
    assert line.startswith("refused (canRetry=")
    assert "NoSuchColumnFamilyException" in line
    assert family in line


def test_python_call_records(server):
    for _ in range(2):
        lines = output(sys.executable, "python/call_records.py", server.address)
        assert lines[:4] == [
            "stored 1000 calls in 5 regions",
            "2025-03-02 00:27 5550107 called 5550117 for 387 s",
            "2025-03-02 00:07 5550107 called 5550194 for 367 s",
            "2025-03-01 23:47 5550107 called 5550174 for 347 s",
        ]
        assert_refused(lines[4], "sms")


def test_python_with_happybase(server):
    for _ in range(2):
        lines = output(sys.executable, "python/with_happybase.py", server.address)
        assert lines == ["limes left: 7", "green fruit: fruit/lime, fruit/pear"]


def test_go_web_table(server):
    for _ in range(2):
        lines = output("go/bin/webtable", server.address)
        assert lines[:5] == [
            "com.example.www/ 2025-03-04 <h1>We have moved</h1>",
            "com.example.www/ 2025-03-03 <h1>Hello, world</h1>",
            "com.example.www/ 2025-03-02 <h1>Hello</h1>",
            "in example.com: com.example.docs/start",
            "in example.com: com.example.www/",
        ]
        assert_refused(lines[5], "anchor")


def test_c_phone_book(server):
    ada, grace = "ada phone:home 555-0101", "grace phone:home 555-0102"
    for _ in range(2):
        lines = output("c/example/target/phone_book", server.address)
        assert lines == [grace, "alan is not listed", "everyone:", ada, grace]


def test_c_shows_the_message_of_a_declared_exception(server, table_name):
    command = [*HEX_CELLS["c"], server.address, "put", table_name]
    result = subprocess.run(command, cwd=CLIENTS, input="00,00,00", capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "TableNotFoundException" in result.stderr


def test_java_page_views(server):
    lines = output("java/run", "thrift", "PageViews", server.address)
    assert lines[:3] == ["you are visitor number 3", "2025-03-01/ 3", "2025-03-01/docs 1"]
    assert_refused(lines[3], "likes")

    lines = output("java/run", "thrift", "PageViews", server.address)
    assert lines[:2] == ["adding to the counts of an earlier run", "you are visitor number 6"]


def test_hbase_java_api_through_thrift_connection(server):
    assert output("java/run", "hbase-api", "Orders", server.address) == [
        "de-07 is now shipped",
        "de-07 was already shipped",
        "large French orders: fr-28 fr-29",
        "each 29th: de-29 fr-29",
        "two ranges: de-00 de-01 us-27 us-28",
        "by pattern: us-00 us-11 us-22",
    ]


@pytest.mark.parametrize(
    ("language", "source", "command", "verdict"),
    [
        ("go", "users/users_test.go", "go test -count=1 -vet=off -v ./users", "--- PASS: TestUsers"),
        (
            "java",
            "native/src/main/java/example/UsersTest.java",
            "java -XX:TieredStopAtLevel=1 -cp native/target/classes:native/target/lib/* "
            "org.junit.platform.console.ConsoleLauncher execute --select-class example.UsersTest",
            " 1 tests successful",
        ),
    ],
    ids=["go", "junit"],
)
def test_the_lines_in_the_manual_start_a_server_for_a_test(tmp_path, language, source, command, verdict):
    [shown] = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.S)
    assert " ".join(shown.split()) in " ".join((CLIENTS / language / source).read_text().split())
    env = os.environ | {"PATH": f"{ROWGATE.parent}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    assert verdict in subprocess.check_output(command.split(), cwd=CLIENTS / language, env=env, text=True)
    assert not list(tmp_path.glob("rowgate-*"))


def awkward_cells():
    """Lines in storage order: every byte value, text that is not UTF-8, colons, empty parts and a long value."""
    chance = random.Random(4)
    parts = [b"\0", b"\0\0", b"\xff", b"\x80:", b"\xed\xa0\x80", b"\r\n", "é".encode(), bytes(range(256))]
    cells = {(row, qualifier): row + qualifier for row in parts for qualifier in [b"", *parts]}
    cells |= {(chance.randbytes(9), chance.randbytes(3)): chance.randbytes(n) for n in [*range(100), 200_000]}
    return [f"{row.hex()},{qualifier.hex()},{value.hex()}" for (row, qualifier), value in sorted(cells.items())]


@pytest.mark.parametrize("writer", HEX_CELLS)
def test_bytes_written_in_one_language_are_read_in_the_others(server, table, writer):
    cells = awkward_cells()
    output(*HEX_CELLS[writer], server.address, "put", table, lines=reversed(cells))
    for reader in HEX_CELLS.keys() - {writer}:
        assert output(*HEX_CELLS[reader], server.address, "scan", table) == cells, reader
