"""The example programs of clients/python, clients/go and clients/java, over TLS."""

import os
import random
import subprocess

import pytest

from harness.examples import CLIENTS, HEX_CELLS, build_examples
from integration.tls.sockets import PASSWORD

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module", autouse=True)
def built_programs():
    build_examples()


def hex_cells(language, server, *args, lines=(), **settings):
    env = os.environ | {f"EXAMPLE_{name.upper()}": str(value) for name, value in settings.items()}
    command = [*HEX_CELLS[language], f"localhost:{server.port}", *args]
    text = "".join(f"{line}\n" for line in lines)
    return subprocess.run(command, cwd=CLIENTS, env=env, input=text, capture_output=True, text=True, check=False)


def test_each_language_logs_in_over_tls(guarded, guarded_table, ca, ada):
    password, certificate = {"user": "ada", "password": PASSWORD}, {"cert": ada.cert, "key": ada.key}
    chance = random.Random(3)
    cells = [f"{n:02x},00,{chance.randbytes(size).hex()}" for n, size in enumerate([1, 100, 200_000])]
    for language, login, lines in [("python", password, cells[:2]), ("go", certificate, cells[2:])]:
        result = hex_cells(language, guarded, "put", guarded_table, lines=lines, ca=ca.cert, **login)
        assert result.returncode == 0, result.stderr
    for language, login in [("python", certificate), ("go", certificate), ("java", password)]:
        result = hex_cells(language, guarded, "scan", guarded_table, ca=ca.cert, **login)
        assert result.stdout.splitlines() == cells, result.stderr


@pytest.mark.parametrize(
    ("language", "reason"), [("python", "certificate verify failed"), ("go", "unknown authority"), ("java", "PKIX")]
)
def test_each_language_refuses_a_server_of_another_ca(guarded, other_ca, language, reason):
    result = hex_cells(language, guarded, "scan", "t", ca=other_ca.cert)
    assert result.returncode != 0
    assert reason in result.stderr


@pytest.mark.parametrize("language", ["python", "go"])
def test_plain_text_is_told_to_use_tls(guarded, language):
    assert "requires TLS" in hex_cells(language, guarded, "scan", "t").stderr
