"""Runs the real binary: `Server` for `rowgate serve`, and `run` for the commands that end by themselves."""

import contextlib
import os
import random
import re
import selectors
import signal
import socket
import subprocess
import time
from pathlib import Path

from harness.thrift_client import Client

ROOT = Path(__file__).resolve().parents[2]
ROWGATE = Path(os.environ.get("ROWGATE", ROOT / "build/rowgate")).resolve()
ENVIRONMENT = {
    "G_SLICE": "always-malloc",
    "G_DEBUG": "fatal-criticals",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": f"suppressions={ROOT / 'tests/harness/tsan.supp'}",
} | dict(os.environ)
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: ")
TIMEOUT_S = 60

_claims = []


def sanitizer():
    """What the binary was built with: "address", "thread" or None."""
    libraries = subprocess.check_output(["ldd", ROWGATE], text=True)
    return "address" if "libasan" in libraries else "thread" if "libtsan" in libraries else None


def free_port():
    """A port below the range of outgoing connections that no other test process takes while this one lives."""
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0rowgate-tests-{port}")
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port


def run(*args, env=None, **options):
    """Runs `rowgate ARGS` to its end. Options are those of subprocess.run; the caller checks `returncode`."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 120} | options
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([ROWGATE, *map(str, args)], env=ENVIRONMENT | (env or {}), check=False, **options)
    assert not SANITIZER_REPORT.search(str(result.stderr)), result.stderr
    assert result.returncode >= 0, f"ended by signal {-result.returncode}: {result.stderr}"
    return result


def wait_until(condition, timeout_s=60):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout_s} s: {condition}"
        time.sleep(0.02)
    return value


def readable(files, timeout_s=0):
    """Those of `files` that can be read, as soon as one can. select() would fail on a descriptor above 1023."""
    with selectors.DefaultSelector() as selector:
        for file in files:
            selector.register(file, selectors.EVENT_READ)
        return [key.fileobj for key, _ in selector.select(timeout_s)]


@contextlib.contextmanager
def paused(process):
    """Inside, the process keeps its sockets open, but none of its threads runs."""
    process.send_signal(signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)  # a signal only begins the stop
        yield
    finally:
        process.send_signal(signal.SIGCONT)


class Server:
    """One `rowgate serve`. It keeps its data folder and ports when it is started again.

    `port` recognises every protocol; `thrift1_port` and `thrift2_port` are fixed to one API.
    `limits` are prlimit's, such as {"nofile": 1024, "fsize": 1 << 20}. The log is the file `data` + ".log".
    """

    def __init__(self, data, *flags, limits=None, env=None):
        self.data = Path(data)
        self.flags = flags
        self.limits = limits or {}
        self.env = env or {}
        self.port, self.thrift1_port, self.thrift2_port = free_port(), free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}"
        self.process = None
        self._log_path = self.data.with_name(self.data.name + ".log")
        self._clients = []

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def pid(self):
        return self.process.pid

    @property
    def log(self):
        return self._log_path.read_text(errors="replace")

    def store_flags(self):
        return ["--data", self.data]

    def start(self):
        ports = {"--port": self.port, "--thrift1-port": self.thrift1_port, "--thrift2-port": self.thrift2_port}
        command = [ROWGATE, "serve", *self.store_flags(), *(word for pair in ports.items() for word in pair)]
        if self.limits:
            command = ["prlimit", *(f"--{name}={limit}" for name, limit in self.limits.items()), *command]
        with self._log_path.open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, [*command, *self.flags])),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=ENVIRONMENT | self.env,
            )
        deadline = time.monotonic() + TIMEOUT_S
        while not all(map(is_listening, ports.values())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise AssertionError(f"the server did not start (exit {self._end(signal.SIGKILL)}):\n{self.log}")
            time.sleep(0.002)
        return self

    def stop(self, how=signal.SIGTERM):
        """Ends the server if it runs, and demands a clean exit."""
        if self.process:
            status = self._end(how)
            assert status == 0, f"the server's exit status is {status}:\n{self.log[-8000:]}"

    def kill(self):
        status = self._end(signal.SIGKILL)
        assert status == -signal.SIGKILL, f"the server had already ended with {status}:\n{self.log[-8000:]}"

    def restart(self):
        self.stop()
        return self.start()

    def check(self):
        """Fails if the server has died or a sanitizer has spoken."""
        log = self.log
        report = SANITIZER_REPORT.search(log)
        assert not report, log[report.start() :][:12000]
        assert not self.process or self.process.poll() is None, f"the server died:\n{log[-8000:]}"

    def client(self, api=1, transport="buffered", protocol="binary", timeout_s=TIMEOUT_S):
        """A new connection to `port` for `api` 1, 2 or "Admin". It is closed when the server ends."""
        self._clients.append(Client(api, self.port, transport, protocol, timeout_s))
        return self._clients[-1]

    def anonymous_mib(self):
        return anonymous_mib(self.pid)

    def _end(self, how):
        process, self.process = self.process, None
        process.send_signal(how)
        try:
            process.wait(TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
        status = process.wait()
        while self._clients:
            self._clients.pop().close()
        self.check()
        return status


class Gateway(Server):
    """One `rowgate serve --cluster`. It has no data folder: `name` is the path of its log, without ".log"."""

    def __init__(self, name, cluster, *flags, **options):
        super().__init__(name, *flags, **options)
        self.cluster = cluster

    def store_flags(self):
        return ["--cluster", self.cluster]


def anonymous_mib(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
