"""Send the same random Thrift calls to rowgate and to a real HBase, and compare the answers.

Between the calls come flushes, splits and major compactions. The calls keep clear of the differences that
docs/compatibility.md lists. The exit status is 1 if anything else differs.
"""

import argparse
import contextlib
import itertools
import socket
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cluster.reference import HBase
from conformance.differ.rounds import Round
from conformance.differ.servers import RealHBase, Rowgate
from harness.server import Server, free_port

STEPS_PER_ROUND = 2000
SETTINGS = {"hbase.procedure.remote.dispatcher.delay.msec": 5, "zookeeper.session.timeout.localHBaseCluster": 40_000}


def start_gateway(hbase, main):
    port = free_port()
    hbase.start(main, port, "-p", str(port)).wait_for(
        lambda: socket.create_connection(("127.0.0.1", port)).close() is None
    )
    return port


@contextlib.contextmanager
def real_hbase(folder, base_port):
    if base_port:
        yield RealHBase(base_port + 1, base_port + 2, base_port + 5, base_port + 6)
        return
    with HBase(folder, SETTINGS, "-Xmx1g") as hbase:
        ports = start_gateway(hbase, "thrift.ThriftServer"), start_gateway(hbase, "thrift2.ThriftServer")
        yield RealHBase(*ports, hbase.master_port, hbase.region_server_port)


def main():
    parser = argparse.ArgumentParser(prog="./dev test-differ", description=__doc__)
    parser.add_argument("--calls", type=int, default=20000, help="how many to compare, in rounds of 2,000")
    parser.add_argument("--seed", type=int, default=1, help="of the first round; each further round adds 1")
    parser.add_argument("--trials", type=int, default=120, help="most replays to shrink a difference")
    parser.add_argument("--hbase", type=int, metavar="BASE_PORT", help="use the HBase that launcher.py has started")
    args = parser.parse_args()

    kinds, calls, seeds = Counter(), 0, itertools.count(args.seed)
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "data") as server,
        real_hbase(Path(folder) / "hbase", args.hbase) as hbase,
    ):
        endpoints = [Rowgate(server.port), hbase]
        while calls < args.calls:
            seed = next(seeds)
            calls += Round(endpoints, seed, kinds, args.trials).play(STEPS_PER_ROUND)
            print(f"round {seed}: {kinds.total()} of {calls} so far", flush=True)
    for kind, count in kinds.most_common():
        print(f"{count:5} {kind}")
    print(f"{kinds.total()} of {calls} calls differ")
    return 1 if kinds else 0


if __name__ == "__main__":
    sys.exit(main())
