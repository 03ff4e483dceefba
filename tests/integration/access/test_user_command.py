"""`rowgate user`, and what it and the server make of a file that was edited by hand."""

import os
import pty
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.server import ENVIRONMENT, ROWGATE, run
from integration.access.logins import HttpClient, basic


@pytest.fixture
def user(users):
    def command(*args, status=0, **options):
        result = run("user", *args, "--auth", users, **options)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return command


def logs_in(server, name, password):
    with HttpClient(server) as client:
        return client("GET", "/", Authorization=basic(name, password)).status == 200


def test_users_are_added_changed_and_removed(user, users, start_server):
    assert "Added the user ada" in user("add", "ada", "--read", "*", "--write", "a:*", "--write", "b,c", input="old\n")
    assert "Changed the user ada" in user("add", "ada", input="same one \r\nnot this")
    user("add", "Bo Bée", "--admin", "*", input="same one ")
    user("add", "Bo Bée", "--keep-password", "--read", "t")
    user("add", "robot", "--no-password", "--admin", "*")
    user("add", "--range", "FD00:0::/8", "--read", "t")
    user("add", "--range", "10.0.0.1/32")
    assert "Removed the range 10.0.0.1" in user("remove", "--range", "10.0.0.1")
    assert run("user", "list", env={"ROWGATE_AUTH": str(users)}).stdout.splitlines() == [
        "user ada\tpassword\tread=*\twrite=a:*;b;c",
        "user Bo Bée\tpassword\tread=t",
        "user robot\tcertificate\tadmin=*",
        "range fd00::/8\tno login\tread=t",
    ]
    assert users.stat().st_mode & 0o777 == 0o600
    assert len({line for line in users.read_text().splitlines() if line.startswith("password=$y$")}) == 2, "salted"
    server = start_server("--auth", users)
    assert logs_in(server, "ada", "same one ") and logs_in(server, "Bo Bée", "same one ")
    assert not logs_in(server, "ada", "old")


def test_a_change_keeps_comments_the_mode_the_owner_and_a_link(user, users):
    real = users.with_name("real")
    real.write_text(
        "# top\n[user a]\nread=x\n\n# about b\n[user b]\n# why\nread = y\n\n# about c\n[user c]\n read = z ;"
    )
    real.chmod(0o640)
    owner = (1, 2) if os.geteuid() == 0 else (os.getuid(), os.getgid())
    os.chown(real, *owner)
    users.symlink_to(real)
    user("remove", "a")
    user("add", "b", "--no-password", "--write", "y")
    assert real.read_text() == "# top\n\n# about b\n[user b]\nwrite=y\n# why\n\n# about c\n[user c]\n read = z ;\n"
    assert (real.stat().st_mode & 0o777, real.stat().st_uid, real.stat().st_gid) == (0o640, *owner)
    assert sorted(path.name for path in users.parent.iterdir()) == ["real", "users"]


def test_what_is_no_regular_file_is_not_replaced(user, users):
    users.symlink_to("nowhere")
    assert "not a regular file" in user("add", "a", "--no-password", status=1)
    os.mkfifo(users.with_name("nowhere"))
    assert "not a regular file" in user("add", "a", "--no-password", status=1)
    assert users.is_symlink() and users.is_fifo()


def test_a_file_from_any_editor_is_read(user, users):
    users.write_bytes(b"\xef\xbb\xbf[user a]\r\nread=t\r\n\r\n")
    assert user("list") == "user a\tcertificate\tread=t\n"


def test_commands_at_the_same_time_lose_nothing(user):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: user("add", name, "--no-password"), "abcdef"))
    assert len(user("list").splitlines()) == 6


def test_a_terminal_is_asked_twice_and_shows_nothing(users, start_server):
    near, far = pty.openpty()
    command = [ROWGATE, "user", "add", "ada", "--auth", users]
    with subprocess.Popen(command, stdin=far, stdout=far, stderr=far, env=ENVIRONMENT, start_new_session=True) as child:
        shown = b""
        for prompt, answer in [(b"Password: ", b"unseen\n"), (b"again: ", b"unseen\n"), (b"Added", b"")]:
            while prompt not in shown:
                shown += os.read(near, 1000)
            os.write(near, answer)
    os.close(near)
    os.close(far)
    assert child.returncode == 0 and b"unseen" not in shown
    assert logs_in(start_server("--auth", users), "ada", "unseen")


def test_a_bad_command_says_why_and_writes_nothing(user, users):
    for args, password, status, reason in [
        ([], "", 2, "Say add, remove or list"),
        (["add", "ada", "hunter2"], "", 2, "A password is never an argument"),
        (["add", "ada", "--password=hunter2"], "", 2, "Unknown option --password"),
        (["add", "a:b"], "", 2, "no colon"),
        (["add", "a\n[user b]"], "", 2, "no colon, bracket or control character"),
        (["add", "ada", "--read", "t*"], "", 2, "on *, on NAMESPACE:* or on a table"),
        (["add", "--range", "10.0.0.1/8"], "", 2, "write 10.0.0.0/8 for the range"),
        (["add", "--range", "10.0.0.0/33"], "", 2, "is not a range"),
        (["remove", "ada", "--read", "*"], "", 2, "only with add"),
        (["add", "ada"], "", 1, "say --no-password"),
        (["add", "ada"], "x" * 512, 1, "from 1 to 511 bytes"),
        (["add", "ada"], "a\0b", 1, "none of them zero"),
        (["add", "ada", "--keep-password"], "", 1, "has no user ada"),
        (["remove", "ada"], "", 1, "has no user ada"),
        (["list"], "", 1, "No such file"),
    ]:
        said = user(*args, status=status, input=password)
        assert reason in said and "hunter2" not in said, args
    assert not users.exists()


def test_a_bad_file_is_refused_with_its_line(user, users, tmp_path):
    for text, reason in [
        ("[user a]\nreed=*", ":2: The key 'reed' is none of"),
        ("[user a]\nread[de]=*", ":2: The key 'read[de]' is none of"),
        ("read=*", ":1: The key 'read' comes before"),
        ("\n[group a]", ":2: A group is either"),
        ("[-]", ":1: A group is either"),
        ("[user a]\nread=a\nread=b", ":3: [user a] has the key 'read' twice"),
        ("[range ::1]\n[range 0::1/128]", ":2: [range ::1] already stands at line 1"),
        ("[range example.com]", ":1: 'example.com' is not a range"),
        ("[range ::1]\npassword=hunter2", ":2: A range cannot have a password"),
        ("[user a]\npassword=hunter2", ":2: The password must be a hash"),
        ("[user a]\npassword=$y$jFT$" + "a" * 22 + "$" + "b" * 43, ":2: The password must be a hash"),
        ("[user a]\nhunter2", ":2: This is not a [group]"),
        ("[user a]\nadmin=*:t", ":2: A right is given on"),
        ("[user a]\0", ": A users file is text"),
        ("#" * (4 << 20 | 1), ": A users file is text of at most 4 MiB"),
    ]:
        users.write_text(text)
        said = user("add", "b", "--no-password", status=1)
        assert f"{users}{reason}" in said and "hunter2" not in said, text[:40]
        assert users.read_text() == text
    served = run("serve", "--data", tmp_path / "data", "--port", "0", "--auth", users)
    assert served.returncode == 1 and str(users) in served.stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("line", ['read="t"', "read=t # ours", "password='$y$j9T$a$b'"])
def test_a_quote_or_a_trailing_comment_is_named_as_the_cause(tmp_path, line):
    (tmp_path / "users").write_text(f"[user a]\n{line}\n")
    result = run("user", "list", "--auth", tmp_path / "users")
    assert result.returncode == 1 and ":2: " in result.stderr and "has a quote or a #" in result.stderr
