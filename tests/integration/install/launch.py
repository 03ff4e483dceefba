"""Starts `rowgate serve` as a script would: with no flags but those given, and reading the port that it prints."""

import contextlib
import subprocess

from harness.server import ENVIRONMENT, ROWGATE, SANITIZER_REPORT, TIMEOUT_S


@contextlib.contextmanager
def launched(*flags, env=None, cwd=None, binary=ROWGATE, status=0):
    """Gives the process, which must end with `status` on SIGTERM if not before. Afterwards it has `log` and `rest`."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = ENVIRONMENT | {name: str(value) for name, value in (env or {}).items()}
    with subprocess.Popen([binary, "serve", *map(str, flags)], env=environment, cwd=cwd, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(TIMEOUT_S)
            finally:
                process.kill()
            process.rest, process.log = process.stdout.read(), process.stderr.read()
            print(process.log)
    assert not SANITIZER_REPORT.search(process.log)
    assert process.returncode == status


@contextlib.contextmanager
def serving(*flags, **options):
    """The same, once the server is ready, with its first printed `port`."""
    with launched(*flags, **options) as process:
        process.port = int(process.stdout.readline())
        yield process
