"""Send the same random Thrift calls to rowgate and to a real HBase, and compare the answers.

Between the calls come flushes, splits and major compactions. Differences that docs/compatibility.md lists are
counted by their reason. The exit status is 1 if anything else differs.
"""

import argparse
import contextlib
import functools
import math
import socket
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from cluster.reference import HBase
from conformance.differ.rounds import Round
from conformance.differ.servers import RealHBase, Rowgate
from harness.server import Server, free_port

STEPS_PER_ROUND = 2000
PARALLEL_ROUNDS = 4  # as a round waits for HBase about half of its time
SETTINGS = {
    "hbase.procedure.remote.dispatcher.delay.msec": 5,
    "zookeeper.session.timeout.localHBaseCluster": 40_000,
    "hbase.hregion.memstore.mslab.enabled": "false",  # its chunks leak, and fill the heap within 40 rounds
}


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
    with HBase(folder, SETTINGS, "-Xmx1g -XX:TieredStopAtLevel=1") as hbase:
        ports = start_gateway(hbase, "thrift.ThriftServer"), start_gateway(hbase, "thrift2.ThriftServer")
        yield RealHBase(*ports, hbase.master_port, hbase.region_server_port)


def play(endpoints, seed, trials):
    """Runs in a process of its own, on copies of `endpoints` that have not connected yet."""
    played = Round(endpoints, seed, trials)
    played.play(STEPS_PER_ROUND)
    for endpoint in endpoints:
        endpoint.close()
    return played.n_equal, played.listed, played.unlisted


def main():
    parser = argparse.ArgumentParser(prog="./dev test-differ", description=__doc__)
    parser.add_argument("--calls", type=int, default=20000, help="how many to make, in rounds of 2,000")
    parser.add_argument("--seed", type=int, default=1, help="of the first round; each further round adds 1")
    parser.add_argument("--trials", type=int, default=120, help="most replays to shrink a difference")
    parser.add_argument("--hbase", type=int, metavar="BASE_PORT", help="use the HBase that launcher.py has started")
    args = parser.parse_args()

    n_equal, listed, unlisted = 0, Counter(), Counter()
    seeds = range(args.seed, args.seed + math.ceil(args.calls / STEPS_PER_ROUND))
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "data") as server,
        real_hbase(Path(folder) / "hbase", args.hbase) as hbase,
        ProcessPoolExecutor(PARALLEL_ROUNDS) as pool,
    ):
        rounds = pool.map(functools.partial(play, [Rowgate(server.port), hbase], trials=args.trials), seeds)
        for seed, counts in zip(seeds, rounds, strict=True):
            n_equal, listed, unlisted = n_equal + counts[0], listed + counts[1], unlisted + counts[2]
            print(f"round {seed}: so far {n_equal} equal answers, {unlisted.total()} unlisted differences", flush=True)
    for title, counts in (("listed", listed), ("unlisted", unlisted)):
        print(f"\n{counts.total()} {title} differences")
        for kind, count in counts.most_common():
            print(f"{count:6} {kind}")
    return 1 if unlisted else 0


if __name__ == "__main__":
    sys.exit(main())
