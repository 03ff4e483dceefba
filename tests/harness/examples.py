"""The example programs in Python, Go, Java and C. Their commands run in CLIENTS."""

import subprocess
import sys

from harness.server import ROOT

CLIENTS = ROOT / "clients"
HEX_CELLS = {
    "python": [sys.executable, "python/hex_cells.py"],
    "go": ["go/bin/hexcells"],
    "java": ["java/run", "thrift", "HexCells"],
    "c": ["c/example/target/hex_cells"],
}


def build_examples():
    for directory in ("python", "go", "java", "c/example"):  # under a lock, as other test processes build them too
        subprocess.run(["flock", CLIENTS, "make", "--silent", "-C", CLIENTS / directory], check=True)
