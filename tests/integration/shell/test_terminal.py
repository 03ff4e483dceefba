"""The shell as a person meets it, in a pseudo-terminal."""

import os
import re
import stat
import subprocess
import termios
from pathlib import Path

import pytest

from harness.server import ENVIRONMENT, ROWGATE, TIMEOUT_S, paused, readable, wait_until

PROMPT = r"hbase:\d+:0> $"
CURSOR_MOVES = re.compile(r"\r|\x1b\[\d*[CGK]")
UP, LEFT, CTRL_A, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x01", "\x03", "\x04"


class Terminal:
    def __init__(self, address, home):
        self.keyboard, device = os.openpty()
        termios.tcsetwinsize(device, (40, 100))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", ROWGATE, "shell", "--server", address],
            stdin=device,
            stdout=device,
            stderr=device,
            env=ENVIRONMENT | {"HOME": str(home), "TERM": "xterm", "LC_ALL": "C"},
        )
        os.close(device)
        self.type("")

    def type(self, keys, until=PROMPT, settles=True):
        """Returns what appears, up to the pattern, once the shell waits again."""
        os.write(self.keyboard, keys.encode())
        screen = b""
        while not re.search(until, text := CURSOR_MOVES.sub("", screen.decode(errors="replace"))):
            assert readable([self.keyboard], TIMEOUT_S), f"no {until!r} in {text!r}"
            screen += os.read(self.keyboard, 65536)
        if settles:
            wait_until(lambda: Path(f"/proc/{self.process.pid}/stat").read_text().split()[2] == "S")
        return text

    def leave(self):
        os.write(self.keyboard, CTRL_D.encode())
        assert self.process.wait(TIMEOUT_S) == 0


@pytest.fixture
def open_terminal(server, tmp_path):
    terminals = []

    def open_one(address=server.address):
        terminals.append(Terminal(address, tmp_path))
        return terminals[-1]

    yield open_one
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.keyboard)


def test_editing_and_history(open_terminal, tmp_path):
    terminal = open_terminal()
    assert "\n42\n" in terminal.type(f"6 7{LEFT}* {CTRL_A}puts \r")
    assert "\n42\n" in terminal.type(f"{UP}\r")
    terminal.leave()
    assert stat.S_IMODE((tmp_path / ".rowgate_history").stat().st_mode) == 0o600
    assert "\n42\n" in open_terminal().type(f"{UP}\r")


def test_completion(open_terminal, table):
    terminal = open_terminal()
    terminal.type("pu\t", until="put")
    terminal.type("\t", until=r"put +puts")
    terminal.type(f" '{table[:-2]}\t", until=f"{table}'")
    terminal.type(", 'r', '\t", until=r"f: +g:")
    terminal.type("g\t", until="g:")
    terminal.type("q', 7\r")
    terminal.type(f"t = get_table '{table}'\r")
    terminal.type("t.sca\t", until="scan ")
    terminal.type("COLUMNS => 'g\t", until="g:")
    terminal.type("q', LIM\t", until="LIMIT => ")
    assert "value=7" in terminal.type("1\r")
    terminal.leave()


def test_a_pasted_tab_is_not_a_request_to_complete(open_terminal):
    assert '"a\\tb"' in open_terminal().type("\tputs 'a\tb'.inspect\r")


def test_a_paste_beyond_the_terminals_buffer_is_whole_and_shown_once(open_terminal):
    terminal = open_terminal()
    terminal.type("puts 'go' * 2; sleep 0.3\r", until="gogo")
    shown = terminal.type(f"puts '{'x' * 5000}'.size\r", until=r"\n\d+\n")
    assert "\n5000\n" in shown
    assert shown.count("puts") == 1
    terminal.leave()
    assert termios.tcgetattr(terminal.keyboard)[3] & termios.ECHO


def test_text_is_readable_and_control_bytes_are_escaped(open_terminal, table):
    terminal = open_terminal()
    terminal.type(f'put "{table}", "学生", "f:é", "\\e[31m\\u202E\\\\\\xFF"\r')
    for options in "", ", FORMATTER => 'toString'":
        printed = terminal.type(f"scan '{table}'{options}\r").partition("ROW")[2]
        assert re.search(r" 学生 +column=f:é, timestamp=\S+ value=\\x1B\[31m\\xE2\\x80\\xAE\\(x5C)?\\xFF\n", printed)


def test_ctrl_c_stops_the_command_and_not_the_shell(open_terminal):
    terminal = open_terminal()
    terminal.type("kept = 6\r")
    for endless in (
        "while true do end",
        "sleep 1000",
        "loop {}",
        "(10**15).times {}",
        "begin; raise; rescue Exception; retry; end",
    ):
        terminal.type(f"puts 'go' * 2; sleep 0; {endless}\r", until="gogo", settles=False)
        assert "Interrupted" in terminal.type(CTRL_C)
    terminal.type("[1,\r", until=r":1\* $")
    terminal.type("2", until="2")
    terminal.type(CTRL_C)
    assert "\n42\n" in terminal.type("puts kept * 7\r")
    terminal.leave()


def test_ctrl_c_stops_waiting_for_a_silent_server(open_terminal, start_server):
    server = start_server()
    terminal = open_terminal(server.address)
    with paused(server.process):
        terminal.type("scan 't'\r", until="COLUMN")
        assert "Interrupted" in terminal.type(CTRL_C)
    assert "0 row(s)" in terminal.type("list\r")


def test_list_regions_shows_a_bad_split_as_bars(open_terminal, shell, table_name):
    value = "'x' * 200_000"  # a region's size includes its write buffer's overhead, which must not show in a bar
    shell(f"t = create '{table_name}', 'f', SPLITS => %w[b c]; %w[b1 c1 c2 c3].each {{ |k| t.put k, 'f:q', {value} }}")
    shares = re.findall(r"\| +(\d+)% (█*)", open_terminal().type(f"list_regions '{table_name}'\r"))
    assert [(int(percent), len(bar)) for percent, bar in shares] == [(0, 0), (25, 10), (75, 30)]
