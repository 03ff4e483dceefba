"""Splits tables while a job uses them."""

import contextlib
import random
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from harness.thrift_client import RemoteError

PAUSE_S = 0.15
ROWS_PER_SPLIT = 400
MAX_REGIONS = 40  # Hive and Spark run a task for each


class Splitter:
    """Inside `with`, splits each table whose name starts with `prefix` after each ROWS_PER_SPLIT rows read or written.

    So the splits fall among the job's calls, however long its JVM takes to start. `splits` counts them.
    """

    def __init__(self, server, prefix):
        self.splits = 0
        self._prefix = prefix.encode()
        self._data, self._admin = server.client(1), server.client("Admin")
        self._traffic = {}
        self._random = random.Random(1)
        self._stopped = Event()

    def __enter__(self):
        self._thread = ThreadPoolExecutor(1)
        self._outcome = self._thread.submit(self._run)
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._thread.shutdown()
        self._outcome.result()

    def _run(self):
        while not self._stopped.wait(PAUSE_S):
            for table in self._data.getTableNames():
                if table.startswith(self._prefix):
                    with contextlib.suppress(RemoteError):  # the job may disable or drop its table at any time
                        self._split_if_used(table)

    def _split_if_used(self, table):
        regions = self._admin.listRegions(table)
        if abs(traffic(regions) - self._traffic.get(table, 0)) < ROWS_PER_SPLIT or len(regions) >= MAX_REGIONS:
            return
        for region in self._random.sample(regions, len(regions)):
            keys = self._first_keys(table, region)
            if len(keys) > 1:
                self._admin.splitRegion(table, region["name"], keys[len(keys) // 2])
                self.splits += 1
                break
        self._traffic[table] = traffic(self._admin.listRegions(table))

    def _first_keys(self, table, region):
        scan = {"startRow": region["startKey"], "stopRow": region["endKey"]}
        scanner = self._data.scannerOpenWithScan(
            table, scan | {"filterString": "FirstKeyOnlyFilter() AND KeyOnlyFilter()"}, {}
        )
        rows = self._data.scannerGetList(scanner, 400)
        self._data.scannerClose(scanner)
        return [row["row"] for row in rows]


def traffic(regions):
    return sum(region["rowsRead"] + region["rowsWritten"] for region in regions)
