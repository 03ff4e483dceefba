"""The row browser, in Chromium."""

import base64
import csv
import json
import re
import struct

import pytest
from playwright.sync_api import expect

from harness import raw
from harness.server import wait_until
from integration.monitoring.pages import ATTACK, create, go, keys, paste, put, rows_of

pytestmark = pytest.mark.unsanitized

GIF = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="document.title=\'owned\'"/>'


def open_value(page, column):
    page.keyboard.press("Escape")
    page.get_by_label(f"Open {column}", exact=True).click()
    return page.locator("#value-body")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button, exact=True).click()
    return download.value.path().read_bytes()


def test_a_value_is_shown_whole_as_what_it_is(visit, server, thrift1, thrift2, table):
    text, huge = "é" * 599 + "!!", bytes(range(256)) * 12_000
    values = {"text": text, "huge": huge, "json": '{"id":12345678901234567890,"a":"{,\\" :"}', "gif": GIF, "svg": SVG}
    values |= {"html": ATTACK, "pi": struct.pack(">d", 3.25)}
    put(thrift2, table, {"r": {f"f:{name}": value for name, value in values.items()}})
    thrift1.atomicIncrement(table, "r", "f:counter", 1234567)
    page = visit(server, rows_of(table))
    expect(page.locator(".is-number")).to_have_text("1234567")
    expect(open_value(page, "f:text")).to_have_text(text)
    assert open_value(page, "f:json").inner_text() == '{\n  "id": 12345678901234567890,\n  "a": "{,\\" :"\n}'
    expect(open_value(page, "f:pi")).to_contain_text("Double3.25")
    expect(open_value(page, "f:gif").locator("img")).to_have_js_property("naturalWidth", 1)
    expect(open_value(page, "f:huge")).to_contain_text("000040 40 41 42")
    page.locator("#value-more").click()
    expect(page.locator("#value-body")).to_contain_text("007ff0 F0 F1")
    assert downloaded(page, "Download") == huge
    for name in "svg", "html":
        expect(open_value(page, f"f:{name}")).to_have_text(values[name])
        expect(page.get_by_label("Image", exact=True)).to_be_disabled()
    assert (page.locator("img").count(), page.title()) == (0, f"Rows of {table} · rowgate")


def test_every_column_of_a_wide_row_can_be_reached(visit, server, thrift2, table):
    columns = [f"f:{number:03}" for number in range(600)] + ["g:last"]
    put(thrift2, table, {"wide": dict.fromkeys(columns, "v"), "x": {"f:q": "v"}})
    page = visit(server, rows_of(table))
    for shown in 50, 550:
        page.get_by_text(f"More than {shown} cells").click()
    expect(page.locator("#rows-list .column")).to_have_text([*columns, "f:q"])


def test_a_key_is_readable_and_found_as_it_is_shown(visit, server, thrift2, table):
    shown = {b"\0\xd6\x87": r"\x00\xD6\x87", " a\n": r"\x20a\x0A", r"\x41": r"\x5Cx41", "张三": "张三"}
    shown[b"\xff" * 32767] = r"\xFF" * 75 + "…"
    put(thrift2, table, {key: {"f:姓名": "x"} for key in shown})
    page = visit(server, "#/rows")
    page.get_by_label("Table", exact=True).fill(table)
    page.keyboard.press("Enter")
    expect(keys(page)).to_have_text(list(shown.values()))
    expect(page.locator("#rows-list .column").first).to_have_text("f:姓名")
    page.get_by_role("radio", name="Key").check()
    for typed in shown.values():
        page.get_by_label("Row key").fill(typed.replace("…", r"\xFF" * (32767 - 75)))
        page.keyboard.press("Enter")
        expect(keys(page)).to_have_text([typed])
    page.get_by_label("Row key").fill("张")
    page.keyboard.press("Enter")
    expect(page.locator("#rows-list")).to_have_text("No such row.")


def test_a_query_selects_rows_columns_versions_and_times(visit, server, thrift2, table):
    noon = 1767594600000  # of 2026-01-05, in the browser's zone
    versions = {("f:q", noon): "old", ("f:q", noon + 60_000): "new", ("g:q", 2**63 - 2): "far"}
    put(thrift2, table, dict.fromkeys(["a", "b1", "b2", "c"], versions))
    page = visit(server, rows_of(table, key="a", versions=3))
    times = ["2026-01-05 12:01:00.000", "2026-01-05 12:00:00.000", str(2**63 - 2)]
    expect(page.locator("#rows-list time")).to_have_text(times)
    for query, shown in [
        ({"prefix": "b", "columns": "g"}, ["b1", "far", "b2", "far"]),
        ({"start": "b2", "stop": "a", "reversed": 1, "columns": " f:q, "}, ["b2", "new", "b1", "new"]),
        ({"key": "c", "from": "2026-01-05", "to": "2026-01-05 12:01"}, ["c", "old"]),
        ({"start": "b2", "filter": "ValueFilter(=, 'substring:EW')"}, ["b2", "new", "c", "new"]),
    ]:
        go(page, rows_of(table, **query))
        expect(page.locator("#rows-list :is(h3, .value)")).to_have_text(shown)
    go(page, f"#table={table}&start=c")
    expect(keys(page)).to_have_text(["c"])


def test_an_error_is_shown_at_its_cause(visit, server, thrift1, table):
    page = visit(server, "#/rows")
    for field, value, words in [
        ("filter", "PrefixFiltr('a')", "PrefixFilter"),
        ("from", "2026-02-30", "such as"),
        ("versions", "0", "from 1"),
        ("table", "missing", "does not exist"),
    ]:
        go(page, rows_of(**{"table": table, field: value}))
        expect(page.locator(f"label:has([name={field}][aria-invalid]) .problem")).to_contain_text(words)
    go(page, rows_of(table, columns="nope"))
    expect(page.locator("#rows-status .problem")).to_contain_text("nope")
    thrift1.disableTable(table)
    go(page, rows_of(table))
    expect(page.locator("#rows-status .problem")).to_have_text(f"{table} is disabled.")


def test_a_region_leads_to_its_own_rows(visit, server, thrift2, table_name):
    long = "m" * 300
    create(thrift2, table_name, ["b", "c", long + "1", long + "2"])
    put(thrift2, table_name, {key: {"f:q": key[-1]} for key in ("a", "c", long + "0", long + "1", long + "2")})
    page = visit(server, f"#/tables/{table_name}")
    page.locator("#regions .bars a").nth(1).click()
    expect(page.locator("#rows-list")).to_have_text("No rows in this range.")
    page.go_back()
    page.locator("#regions .bars a").nth(3).click()
    expect(page.locator("#rows-list .value")).to_have_text(["1"])


def test_the_keyboard_reaches_rows_pages_and_values(visit, server, thrift2, table_name):
    create(thrift2, table_name, [f"r{number}" for number in range(1, 10)])
    put(thrift2, table_name, {f"r{number:02}": {"f:q": f"v{number}"} for number in range(45)})
    page = visit(server, f"#/tables/{table_name}")
    expect(page.locator("#regions .bars a")).to_have_count(10)
    expect(page.locator("#regions .bars a[tabindex='0']")).to_have_count(1)
    for key in "Tab", "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#rows-view")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type(table_name + "\n")
    expect(page.locator("#rows-next")).to_be_enabled()
    page.locator("#rows-next").focus()
    for first, count in (20, 20), (40, 5):
        page.keyboard.press("Enter")
        expect(keys(page)).to_have_text([f"r{first + number}" for number in range(count)])
    expect(page.locator("#rows-next")).to_be_focused()
    expect(page.locator("#rows-next")).to_be_disabled()
    for key in "Tab", "Tab", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#value-body")).to_have_text("v41")
    page.keyboard.press("Escape")
    page.locator("#rows-previous").press("Enter")
    expect(keys(page).first).to_have_text("r20")


def test_the_shell_command_and_the_downloads_give_the_same_rows(visit, server, thrift2, table, tmp_path):
    prefix = "=\"'#{exit 3}$(touch owned)`touch owned`\\\nEND\n张"
    typed = prefix.replace("\\", r"\x5C").replace("\n", r"\x0A")
    wide = {f"f:{number:05}": "-1" for number in range(10_001)}
    rows = {prefix + "1": {"f:q": b"\xff" * 500, "g:q": "left out"}, prefix + "2": wide, "other": {"f:q": "v"}}
    put(thrift2, table, rows)
    page = visit(
        server, rows_of(table, prefix=typed, columns="f", filter="ValueFilter(!=, 'binary:\"#{$x}')", to=2**62)
    )
    page.get_by_text("Shell command and download").click()
    printed = paste(page.locator("#rows-command pre").inner_text(), cwd=tmp_path).stdout
    assert (printed.count("column=f:"), "left out" in printed, "2 row(s)" in printed) == (10_002, False, True)
    assert list(tmp_path.iterdir()) == []

    lines = [json.loads(line) for line in downloaded(page, "Download JSON Lines").splitlines()]
    cells = [(line["row"], cell["column"], cell["value"]) for line in lines for cell in line["cells"]]
    assert cells[0] == (prefix + "1", "f:q", {"base64": base64.b64encode(b"\xff" * 500).decode()})
    assert cells[1:] == [(prefix + "2", *cell) for cell in wide.items()]
    records = list(csv.DictReader(downloaded(page, "Download CSV").decode().splitlines()))
    assert (len(records), records[0]["value"], records[1]["value"]) == (10_002, r"\xFF" * 500, "-1")
    assert records[0]["row"] == r"\x3D" + typed[1:] + "1"


@pytest.mark.parametrize("stateful", ["", " AND PageFilter(5)"], ids=["in pages", "in one scan"])
def test_a_filter_that_matches_nothing_can_be_cancelled(visit, start_server, stateful):
    server = start_server()
    client = server.client(2)
    create(client, "t")
    put(client, "t", {f"r{number:05}": {"f:q": "a" * 22 + "!"} for number in range(20_000)})
    page = visit(server, rows_of("t", filter=r"ValueFilter(=, 'regexstring:^(a|aa)+\1$')" + stateful))

    def rows_read():
        return raw.metrics(server)['rowgate_table_rows_read_total{table="t"}']

    wait_until(rows_read)
    expect(page.locator("#rows-status")).to_contain_text("Searching" if stateful else "Searching at r")
    assert client.get("t", {"row": "r00000"})["row"] == b"r00000"
    page.locator("#rows-cancel").click()
    expect(page.locator("#rows-status")).to_have_text(re.compile("Cancelled.$" if stateful else "Cancelled at r"))
    wait_until(lambda: rows_read() == (page.wait_for_timeout(300) or rows_read()))
    assert rows_read() < 20_000
