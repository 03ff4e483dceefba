"""How the server's costs grow with their input. Each dimension's work runs at a usual size, and at ten times it."""

import base64
import contextlib
import http.client
import json
import math
import os
import re
import threading
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench.measure import fresh_server

FACTOR = 10
MAX_RATIO = 15
MAX_RUNS = 3
IDLE_S = 3
VALUE = b"v" * 100
FOREVER = {"VERSIONS": "2147483647"}


class Cost(NamedTuple):
    cpu_ms: float
    memory_mib: float
    written_mib: float


# A smaller figure is mostly noise, so a ratio counts it as this.
FLOOR = Cost(cpu_ms=10, memory_mib=2, written_mib=0.1)


def create(client, table="t", families=("f",), splits=None, attributes=None):
    columns = [{"name": name, "attributes": attributes} for name in families]
    client.createTable({"tableName": {"qualifier": table}, "columns": columns}, splits)


def put(row, qualifier="q", value=VALUE, timestamp=None, families=("f",)):
    cells = [{"family": name, "qualifier": qualifier, "value": value, "timestamp": timestamp} for name in families]
    return {"row": row, "columnValues": cells}


def flush(server):
    """For work that overflows the memtable only at the larger size, so that both sizes pay for their flush."""
    server.client("Admin").flushRegions("t")


@contextlib.contextmanager
def on_one_core():
    """Waking a thread on another core can cost more than a small call, and the scheduler's choice varies by run."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def key(number):
    return f"{number:08}"


# A dimension prepares a fresh server, and returns the work to measure.


def versions(server, size):
    """Write versions of one column; after every tenth, read the newest and a short time range."""
    client = server.client(2)
    create(client, attributes=FOREVER)

    def work():
        for last in range(10, size + 1, 10):
            client.putMultiple("t", [put("r", timestamp=number) for number in range(last - 9, last + 1)])
            client.get("t", {"row": "r"})
            recent = {"minStamp": last - 5, "maxStamp": last + 1}
            client.get("t", {"row": "r", "timeRange": recent, "maxVersions": size})

    return work


def markers(delete_type, server, size):
    """Put, delete and read one row, again and again."""
    client = server.client(2)
    create(client, attributes={"VERSIONS": "3"})
    qualifier = None if "FAMILY" in delete_type else "q"

    def work():
        for timestamp in range(1, size + 1):
            client.put("t", put("r", timestamp=timestamp))
            column = {"family": "f", "qualifier": qualifier, "timestamp": timestamp}
            client.deleteSingle("t", {"row": "r", "columns": [column], "deleteType": delete_type})
            client.get("t", {"row": "r"})

    return work


def families(server, size):
    """Create a table, and put, scan, delete and compact 100 rows that use all its families."""
    client, names = server.client(2), [f"f{number}" for number in range(size)]

    def work():
        create(client, families=names)
        for number in range(100):
            client.put("t", put(key(number), value=b"v", families=names))
        client.getScannerResults("t", {}, 100)
        client.deleteMultiple("t", [{"row": key(number)} for number in range(0, 100, 2)])
        flush(server)
        server.client("Admin").sweepRegions("t")

    return work


def regions(server, size):
    """Create regions, write to each, compact all, split and merge a tenth, and drop the table."""
    client, admin = server.client(2), server.client("Admin")

    def work():
        create(client, splits=[key(2 * number) for number in range(1, size)])
        for number in range(size):
            client.put("t", put(key(2 * number)))
        admin.sweepRegions("t")
        for number in range(0, size, 10):
            admin.splitRegion("t", None, key(2 * number + 1))
        names = [region["name"] for region in admin.listRegions("t")]
        for first in range(0, size, 10):
            admin.mergeRegions("t", names[first], names[first + 1])
        client.disableTable({"qualifier": "t"})
        client.deleteTable({"qualifier": "t"})

    return work


def tables(server, size):
    """Create tables, write to each, list them and drop them."""
    client, names = server.client(2), [f"t{number}" for number in range(size)]

    def work():
        for name in names:
            create(client, name)
            client.put(name, put("r"))
        client.getTableDescriptorsByPattern(".*", False)
        for name in names:
            client.disableTable({"qualifier": name})
            client.deleteTable({"qualifier": name})

    return work


def idle_tables(server, size):
    """Do nothing, with tables that hold a row each."""
    client = server.client(2)
    for number in range(size):
        create(client, f"t{number}")
        client.put(f"t{number}", put("r"))
    time.sleep(IDLE_S)  # for the last syncs
    return partial(time.sleep, IDLE_S)


def neighbour(server, size):
    """Write small cells on both sides of one large cell; the size is in KiB."""
    client = server.client(2)
    create(client)
    client.put("t", put("r", "m", bytes(size * 1024)))

    def work():
        for number in range(300):
            client.put("t", put("r", f"{'az'[number % 2]}{number}", b"tiny"))

    return work


def wide_row(server, size):
    """Fill one row, 100 columns at a time, and read single columns and then all."""
    client = server.client(2)
    create(client)

    def work():
        for first in range(0, size, 100):
            cells = [put("r", key(number))["columnValues"][0] for number in range(first, first + 100)]
            client.put("t", {"row": "r", "columnValues": cells})
            client.get("t", {"row": "r", "columns": [{"family": "f", "qualifier": key(first // 2)}]})
        client.get("t", {"row": "r"})
        flush(server)

    return work


def request_body(server, size):
    """Send one request with so many rows, in Thrift and in REST's JSON and XML."""
    client = server.client(2)
    create(client)
    column, value, *rows = (
        base64.b64encode(text).decode() for text in (b"f:q", VALUE, *(key(number).encode() for number in range(size)))
    )
    xml_rows = "".join(f'<Row key="{row}"><Cell column="{column}">{value}</Cell></Row>' for row in rows)
    json_rows = [{"key": row, "Cell": [{"column": column, "$": value}]} for row in rows]
    bodies = {"text/xml": f"<CellSet>{xml_rows}</CellSet>", "application/json": json.dumps({"Row": json_rows})}

    def work():
        client.putMultiple("t", [put(key(number)) for number in range(size)])
        connection = http.client.HTTPConnection(server.address)
        for content_type, body in bodies.items():
            connection.request("PUT", "/t/rows", body, {"Content-Type": content_type})
            reply = connection.getresponse()
            assert (reply.status, reply.read()) == (200, b"")
        connection.close()
        flush(server)

    return work


DIMENSIONS = {
    "versions": (versions, 2000),
    "version-markers": (partial(markers, "DELETE_COLUMN"), 500),
    "column-markers": (partial(markers, "DELETE_COLUMNS"), 500),
    "family-markers": (partial(markers, "DELETE_FAMILY"), 500),
    "family-version-markers": (partial(markers, "DELETE_FAMILY_VERSION"), 500),
    "families": (families, 100),
    "regions": (regions, 100),
    "tables": (tables, 200),
    "idle-tables": (idle_tables, 200),
    "neighbour": (neighbour, 200),
    "wide-row": (wide_row, 10_000),
    "request-body": (request_body, 4000),
}


def totals(pid):
    """CPU and bytes written since the start, and anonymous memory now."""
    cpu_clock = ~pid << 3 | 2  # clock_getcpuclockid(), which Python lacks
    memory_kib = int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    written = int(re.search(r"wchar: (\d+)", Path(f"/proc/{pid}/io").read_text())[1])
    return Cost(time.clock_gettime(cpu_clock) * 1000, memory_kib / 1024, written / 2**20)


def cost_of(dimension, size):
    with on_one_core(), fresh_server() as server:
        empty = totals(server.pid)
        work = dimension(server, size)
        samples, done = [totals(server.pid)], threading.Event()

        def sample():
            while not done.wait(0.005):
                samples.append(totals(server.pid))

        sampler = threading.Thread(target=sample)
        sampler.start()
        try:
            work()
        finally:
            done.set()
            sampler.join()
        first, last = samples[0], totals(server.pid)
        server.kill()  # a clean stop would flush every region
    peak_mib = max(cost.memory_mib for cost in (*samples, last))
    return Cost(last.cpu_ms - first.cpu_ms, peak_mib - empty.memory_mib, last.written_mib - first.written_mib)


def ratios_of(usual, large):
    return [max(after, floor) / max(before, floor) for before, after, floor in zip(usual, large, FLOOR, strict=True)]


def costs_of(dimension, size):
    """Noise only adds, so a dimension over the limit runs again, and the least of each figure counts at both sizes."""
    usual = large = Cost(math.inf, math.inf, math.inf)
    for _ in range(MAX_RUNS):
        usual = Cost(*map(min, usual, cost_of(dimension, size)))
        large = Cost(*map(min, large, cost_of(dimension, size * FACTOR)))
        if max(ratios_of(usual, large)) <= MAX_RATIO:
            break
    return usual, large


def report(name, size, usual, large):
    """Prints one line, and returns whether every ratio is within the limit."""
    ratios = ratios_of(usual, large)
    figures = "".join(f"{a:10.1f}{b:9.1f}{ratio:7.1f}x" for a, b, ratio in zip(usual, large, ratios, strict=True))
    print(f"{name:23}{size:7,}{figures}")
    return max(ratios) <= MAX_RATIO


def growth(only="", scale=1.0):
    """The server's CPU, memory and bytes written, at a usual size and at ten times it. Fails above 15 times."""
    names = only.split(",") if only else list(DIMENSIONS)
    if not set(names) <= DIMENSIONS.keys():
        raise SystemExit(f"--only takes some of {','.join(DIMENSIONS)}")
    print(f"{'dimension':23}{'size':>7}{'CPU, ms':>27}{'memory, MiB':>27}{'written, MiB':>27}")
    failed = []
    for name in names:
        dimension, usual_size = DIMENSIONS[name]
        size = max(10, round(usual_size * scale))
        if not report(name, size, *costs_of(dimension, size)):
            failed.append(name)
    if failed:
        raise SystemExit(f"Grew over {MAX_RATIO} times: {', '.join(failed)}")
