"""clients/java/native: HBase's ordinary Java client, given nothing but the address."""

import fcntl
import os
import subprocess

import pytest

from harness.server import ROOT

CLIENTS = ROOT / "clients"
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.mark.unsanitized
def test_the_tour_passes(start_server):
    with (CLIENTS / "CMakeLists.txt").open() as lock:  # other test processes build it too
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["make", "--silent", "-C", CLIENTS / "java"], check=True)
    command = [CLIENTS / "java/run", "native", "Tour", start_server().address]
    environment = os.environ | {"JDK_JAVA_OPTIONS": QUICK_START}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 0, result.stderr
    assert [line.endswith(": ok") for line in result.stdout.splitlines()] == [True] * 4
