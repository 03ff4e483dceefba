"""What an open status page costs the server."""

import time

from bench.measure import cpu_seconds, fresh_server, wait_until_idle
from harness.browser import chromium

VIEWS = {  # each address, and what shows that it has loaded
    "overview": ("#/", "#busiest .table"),
    "tables": ("#/tables", "#tables-list tr"),
    "table": ("#/tables/t0", "#regions-list tr"),
    "rows": ("#/rows?table=t0", "#rows-list .row"),
}


def share_of_core(server, page, seconds):
    before = cpu_seconds([server.pid])
    page.wait_for_timeout(seconds * 1000)
    return (cpu_seconds([server.pid]) - before) / seconds


def status_page(tables=5000, seconds=30.0, settle=130.0):
    """The server's CPU while Chromium has each view of the status page open, and with none."""
    with fresh_server() as server, chromium() as browser:
        client = server.client()
        for number in range(tables):
            client.createTable(f"t{number}", [{"name": "f"}])
            client.mutateRow(f"t{number}", "r", [{"column": "f:q", "value": "v"}])
        time.sleep(settle)  # until the server has closed its idle regions, which is no work of the page
        wait_until_idle([server.pid])
        page = browser.new_page()
        for name, (address, loaded) in VIEWS.items():
            page.goto(f"{server.url}/-/{address}")
            page.wait_for_selector(loaded)
            print(f"{tables:,} tables, {name:9}{share_of_core(server, page, seconds):7.2%} of a core")
        page.goto("about:blank")
        print(f"{tables:,} tables, {'no page':9}{share_of_core(server, page, seconds):7.2%} of a core")
