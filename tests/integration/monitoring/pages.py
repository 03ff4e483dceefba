"""What the tests in Chromium share."""

import subprocess
import urllib.parse

from harness.server import ENVIRONMENT, ROWGATE

ATTACK = "<script>document.title='owned'</script><img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 390, "height": 800}}


def create(client, table, splits=(), **attributes):
    client.createTable(
        {"tableName": {"qualifier": table}, "columns": [{"name": "f"}], "attributes": attributes}, splits
    )


def put(client, table, rows):
    """`rows` maps each key to its values by column. A column may be a pair with a timestamp."""

    def cell(column, value):
        name, timestamp = column if isinstance(column, tuple) else (column, None)
        family, _, qualifier = name.partition(":")
        return {"family": family, "qualifier": qualifier, "value": value, "timestamp": timestamp}

    client.putMultiple(
        table, [{"row": key, "columnValues": [cell(*item) for item in cells.items()]} for key, cells in rows.items()]
    )


def rows_of(table, **query):
    return "#/rows?" + urllib.parse.urlencode({"table": table} | query)


def go(page, address):
    page.goto(page.url.partition("#")[0] + address)


def keys(page):
    return page.locator("#rows-list h3")


def paste(command, **options):
    """Runs a command from the page as a user would, in bash."""
    environment = ENVIRONMENT | {"PATH": f"{ROWGATE.parent}:{ENVIRONMENT['PATH']}"}
    return subprocess.run(
        ["bash"], input=command, text=True, capture_output=True, env=environment, check=True, **options
    )
