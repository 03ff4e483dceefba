"""Clients that write and scan one table without pause, and know what it must hold whatever happens to its regions."""

import collections
import itertools
import random
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

from harness.server import wait_until
from harness.thrift_client import RemoteError

PREFIXES = [bytes([digit]) for digit in b"0123456789abcdef"]  # every client's rows start with all of these
COLUMNS = (b"f:a", b"f:b", b"f:c")
PROGRESS_S = 120


class Worker:
    """`step` does and checks a little work; `verify` checks the table afterwards."""

    def __init__(self, client, table, name):
        self.client = client
        self.table = table
        self.name = name.encode()
        self.random = random.Random(name)
        self.steps = 0
        self.unknown = 0  # writes that the gateway could not vouch for

    def new_row(self):
        return b"%s-%08x-%s" % (self.random.choice(PREFIXES), self.random.getrandbits(32), self.name)

    def own_row(self):
        return self.random.choice(PREFIXES) + b"~" + self.name

    def attempt(self, call, *args):
        """The reply, or None if the outcome is unknown. No other failure is allowed."""
        try:
            return call(self.table, *args)
        except RemoteError as error:
            assert error.fields.get("canRetry") is False and "unknown" in error.fields["message"], error
            self.unknown += 1
            return None

    def read(self, row):
        cells = self.client.get(self.table, {"row": row})["columnValues"]
        return cells[0]["value"] if cells else b""


class Putter(Worker):
    """Writes new rows, alone and in batches that span the regions. Each cell holds its row's key."""

    def __init__(self, *args):
        super().__init__(*args)
        self.acknowledged = []

    def step(self):
        rows = [self.new_row() for _ in range(self.random.choice([1, 1, 8]))]
        batch = [{"row": row, "mutations": [{"column": column, "value": row} for column in COLUMNS]} for row in rows]
        self.client.mutateRows(self.table, batch)
        self.acknowledged += rows

    def verify(self):
        found = self.client.getRows(self.table, self.acknowledged)
        assert [result["row"] for result in found] == self.acknowledged


class Counter(Worker):
    """Alone in raising its counters, so each must lie between the acknowledged and the attempted increments."""

    def __init__(self, *args):
        super().__init__(*args)
        self.least, self.most = collections.Counter(), collections.Counter()

    def step(self):
        row = self.own_row()
        self.most[row] += 1
        if result := self.attempt(self.client.increment, {"row": row, "columns": [{"family": "g", "qualifier": "n"}]}):
            self.least[row] += 1
            self.check(row, result["columnValues"][0]["value"])

    def check(self, row, stored):
        assert self.least[row] <= struct.unpack(">q", stored or bytes(8))[0] <= self.most[row], row

    def verify(self):
        for row in self.most:
            self.check(row, self.read(row))


class Appender(Worker):
    """Appends numbers. None may be there twice, and every acknowledged one must be there."""

    def __init__(self, *args):
        super().__init__(*args)
        self.acknowledged = collections.defaultdict(set)

    def step(self):
        row, number = self.own_row(), b"%d" % self.steps
        cell = {"family": "g", "qualifier": "log", "value": number + b" "}
        if self.attempt(self.client.append, {"row": row, "columns": [cell]}):
            self.acknowledged[row].add(number)

    def verify(self):
        for row, acknowledged in self.acknowledged.items():
            numbers = self.read(row).split()
            assert len(numbers) == len(set(numbers)) and acknowledged <= set(numbers), row


class Claimer(Worker):
    """Puts new rows on condition that they are absent. Only a call that was sent twice could be refused."""

    def __init__(self, *args):
        super().__init__(*args)
        self.acknowledged = []

    def step(self):
        row = self.new_row()
        put = {"row": row, "columnValues": [{"family": "g", "qualifier": "claim", "value": row}]}
        verdict = self.attempt(self.client.checkAndPut, row, "g", "claim", None, put)
        assert verdict is not False, row
        if verdict:
            self.acknowledged.append(row)

    def verify(self):
        assert all(self.client.existsAll(self.table, [{"row": row} for row in self.acknowledged]))


class Scanner(Worker):
    """Scans the putters' rows, a page a step. All that were acknowledged before a scan must come, whole and once."""

    def __init__(self, client, table, putters, backwards):
        super().__init__(client, table, "scanner")
        self.putters = putters
        self.backwards = backwards
        self.pages = itertools.chain.from_iterable(self.scan() for _ in itertools.count())

    def scan(self):
        expected = {row for putter in self.putters for row in putter.acknowledged[:]}
        request = {"columns": ["f"], "caching": 20, "reversed": self.backwards}
        scanner, rows = self.client.scannerOpenWithScan(self.table, request), []
        while page := self.client.scannerGetList(scanner, 20):
            for result in page:
                values = {column: cell["value"] for column, cell in result["columns"].items()}
                assert values == dict.fromkeys(COLUMNS, result["row"])
                rows.append(result["row"])
            yield
        self.client.scannerClose(scanner)
        assert rows == sorted(set(rows), reverse=self.backwards), "a row is repeated or out of order"
        assert not expected - set(rows), "the scan has a gap"
        yield "finished"

    def step(self):
        next(self.pages)

    def verify(self):
        """Ends the scan that is under way, and makes another."""
        for _ in range(2):
            while next(self.pages) != "finished":
                pass


class Load:
    """Runs inside `with`, on a table with families f and g. Leaving it checks everything that was acknowledged."""

    def __init__(self, gateway, table):
        def connect(api):
            return gateway.client(api, timeout_s=PROGRESS_S)

        putters = [Putter(connect(1), table, f"putter{n}") for n in range(2)]
        self.workers = [*putters, *(Scanner(connect(1), table, putters, backwards) for backwards in (False, True))]
        for kind, n in itertools.product((Counter, Appender, Claimer), range(2)):
            self.workers.append(kind(connect(2), table, f"{kind.__name__}{n}"))
        self._ending = threading.Event()
        self._pool = ThreadPoolExecutor(len(self.workers))

    def __enter__(self):
        self._runs = [self._pool.submit(self._run, worker) for worker in self.workers]
        return self

    def __exit__(self, failure, *_):
        self._ending.set()
        self._pool.shutdown()
        if failure is None:
            self._raise_failures()
            for worker in self.workers:
                worker.verify()

    def _run(self, worker):
        while not self._ending.is_set():
            worker.step()
            worker.steps += 1

    def _raise_failures(self):
        for run in self._runs:
            if run.done():
                run.result()

    def let_run(self, steps=30):
        """Returns once every client has made that many more steps."""
        goals = {worker: worker.steps + steps for worker in self.workers}

        def reached():
            self._raise_failures()
            return all(worker.steps >= goal for worker, goal in goals.items())

        wait_until(reached, PROGRESS_S)

    @property
    def unknown(self):
        return sum(worker.unknown for worker in self.workers)

    def __str__(self):
        return f"{sum(worker.steps for worker in self.workers)} steps, {self.unknown} with an unknown outcome"
