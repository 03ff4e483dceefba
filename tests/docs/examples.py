"""Runs the code blocks of a page as a reader would, and compares what they print with the `text` block after each.

Only the port differs from the page: 9090 becomes a free one, and a wrapper on PATH gives that to every `rowgate`.
"""

import contextlib
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

from harness.server import ENVIRONMENT, ROOT, SANITIZER_REPORT, TIMEOUT_S, free_port, is_listening, wait_until

EXAMPLE = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
TIMING = re.compile(r"(?<=timestamp=)[\d:.T-]+|(?<=^Took )[\d.]+|in [\d.]+ s \(\d+ rows/s\)", re.MULTILINE)

WRAPPER = """#!/bin/sh
command=$1
shift
[ "$command" = serve ] && exec {rowgate} serve --port {port} "$@"
exec {rowgate} "$command" --server 127.0.0.1:{port} "$@"
"""


class Example(NamedTuple):
    language: str
    code: str
    shown: str


def examples_of(page):
    return [Example(*parts) for parts in EXAMPLE.findall((ROOT / page).read_text())]


def without_timing(output):
    return TIMING.sub("...", output).splitlines()


@contextlib.contextmanager
def in_background(command, port, **options):
    """The shell's process becomes the server, so that it can be stopped and its status read."""
    with subprocess.Popen(["bash", "-c", f"exec {command}"], **options) as server:
        try:
            wait_until(lambda: server.poll() is not None or is_listening(port))
            assert server.poll() is None, f"the server did not start: {command}"
            yield
        finally:
            server.terminate()
    assert server.returncode == 0


def follow(examples, directory, rowgate, python):
    """An example with no `text` block must print nothing."""
    port = free_port()
    wrapper = Path(directory, "wrapper/rowgate")
    wrapper.parent.mkdir()
    wrapper.write_text(WRAPPER.format(rowgate=shlex.quote(str(rowgate)), port=port))
    wrapper.chmod(0o755)
    env = ENVIRONMENT | {"PATH": f"{wrapper.parent}:{os.environ['PATH']}", "no_proxy": "127.0.0.1"}
    options = {"cwd": directory, "env": env, "stdin": subprocess.DEVNULL, "text": True}
    interpreters = {"sh": ["bash", "-eo", "pipefail", "-c"], "python": [python, "-c"]}

    with contextlib.ExitStack() as servers:
        for language, code, shown in examples:
            assert not re.search(r"Connection\((?![^)]*9090)", code), "name the port, so that it can be replaced"
            code = code.replace("9090", str(port)).rstrip()
            if code.endswith("&"):
                servers.enter_context(in_background(code.removesuffix("&"), port, **options))
                continue
            output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            result = subprocess.run([*interpreters[language], code], timeout=TIMEOUT_S, **output, **options)
            report = f"{code}\n\nprinted:\n{result.stdout}"
            assert result.returncode == 0 and not SANITIZER_REPORT.search(result.stdout), report
            assert without_timing(result.stdout) == without_timing(shown), report
