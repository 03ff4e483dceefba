"""Starts and ends a `rowgate serve --temporary`."""

import contextlib
import importlib.metadata
import os
import selectors
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from typing import IO

_STOP_TIMEOUT_S = 30
_SHOWN_LOG_CHARACTERS = 8000

_Path = str | os.PathLike[str]


class ServerError(Exception):
    """The server could not be found or started, refused a call, or died. The message has the cause or its log."""


class Server:
    """Where a running server listens. Its one port answers every API."""

    def __init__(self, port: int, log_file: IO[bytes]) -> None:
        self.host = "127.0.0.1"
        self.port = port
        self.address = f"{self.host}:{port}"
        self.url = f"http://{self.address}"
        self._log_file = log_file

    @property
    def log(self) -> str:
        """All that the server has logged so far."""
        return _read_log(self._log_file)


@contextlib.contextmanager
def serve(
    *flags: _Path, binary: _Path | None = None, cwd: _Path | None = None, timeout_s: float = 120
) -> Iterator[Server]:
    """Runs an empty server on a free port, with these further flags, until the `with` block ends.

    `binary` defaults to $ROWGATE, else to the rowgate wheel's program, else to the one on PATH.
    Paths in `flags` start from `cwd`.
    """
    program = _find(binary or os.environ.get("ROWGATE") or _program_of_wheel() or "rowgate")
    command = [program, "serve", "--temporary", "--port", "0", *flags]
    with tempfile.TemporaryFile() as log_file:
        with _running(command, cwd, log_file) as process:
            port = _await_port(process, timeout_s)
            if port:
                yield Server(port, log_file)
        if port and process.returncode == 0:
            return
        if port is None:
            fault = f"was not ready within {timeout_s} s"
        else:
            fault = f"{'died' if port else 'did not start'} (exit status {process.returncode})"
        raise ServerError(f"rowgate {fault}. Its log:\n{_read_log(log_file)[-_SHOWN_LOG_CHARACTERS:]}")


def _program_of_wheel() -> str | None:
    """It is on PATH only if its environment has been activated."""
    wheels = importlib.metadata.distributions(name="rowgate")
    files = (file for wheel in wheels for file in wheel.files or ())
    return next((str(file.locate()) for file in files if file.match("bin/rowgate")), None)


def _find(binary: _Path) -> str:
    found = shutil.which(os.fspath(binary))
    if found is None:
        raise ServerError(
            f"Cannot find the program '{binary}'. Put rowgate on PATH, or give its path in the variable ROWGATE "
            "or in the pytest setting rowgate_binary."
        )
    return os.path.abspath(found)


@contextlib.contextmanager
def _running(command: list[_Path], cwd: _Path | None, log_file: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    # Settings that are meant for the user's real server must not reach this one.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("ROWGATE_", "NOTIFY_SOCKET"))}
    # In a session of its own, it outlives a Ctrl-C for as long as other fixtures need it to clean up.
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=log_file,
        start_new_session=True,
    ) as process:
        try:
            with _guard(process.pid):
                yield process
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_TIMEOUT_S)
            process.kill()


@contextlib.contextmanager
def _guard(pid: int) -> Iterator[None]:
    """Ends process `pid` if Python dies inside the block, even by SIGKILL: that closes the pipe which a shell reads."""
    with subprocess.Popen(
        ["/bin/sh", "-c", f"read -r _; kill {pid}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        try:
            yield
        finally:
            shell.kill()


def _await_port(process: subprocess.Popen[bytes], timeout_s: float) -> int | None:
    """The port, 0 if the server ended without printing one, or None if the time ran out."""
    assert process.stdout
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        if not selector.select(timeout_s):
            return None
    line = process.stdout.readline().strip()
    return int(line) if line.isdigit() else 0


def _read_log(log_file: IO[bytes]) -> str:
    # A plain read would move the position at which the server writes.
    return os.pread(log_file.fileno(), os.fstat(log_file.fileno()).st_size, 0).decode(errors="replace")
