"""The overview and the tables, in Chromium; also on a phone, under --auth and under --cluster."""

import re

import pytest
from playwright.sync_api import expect

from harness.server import Gateway, paused, wait_until
from integration.access.logins import PASSWORD, write_users
from integration.monitoring.pages import ATTACK, PHONE, create, go, keys, paste, put, rows_of

pytestmark = pytest.mark.unsanitized

# Gives each visible text and placeholder, with its colour and the nearest opaque background.
COLOURS = """() => [...document.querySelectorAll("body *")].flatMap((node) => {
  const text = node.placeholder || [...node.childNodes].find((child) => child.data?.trim())?.data;
  if (!text || !node.checkVisibility({ visibilityProperty: true })) return [];
  let behind = node;
  while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentNode;
  const { color } = getComputedStyle(node, node.placeholder ? "::placeholder" : null);
  return [[text, color, getComputedStyle(behind).backgroundColor]];
})"""


def luminance(colour):
    channels = [int(number) / 255 for number in re.fullmatch(r"rgb\((\d+), (\d+), (\d+)\)", colour).groups()]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def check_contrast(page):
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        texts = page.evaluate(COLOURS)
        assert len(texts) > 10
        for text, *colours in texts:
            dark, light = sorted(map(luminance, colours))
            assert (light + 0.05) / (dark + 0.05) >= 4.5, (scheme, text, colours)


def under_light_load(page, client, table, row, locator):
    """Reads the row five times a second until `locator` is visible."""

    def is_seen():
        client.get(table, {"row": row})
        page.wait_for_timeout(200)
        return locator.is_visible()

    wait_until(is_seen)


def test_a_new_server_says_how_to_start(visit, start_server):
    server = start_server()
    page = visit(server, permissions=["clipboard-read"])
    expect(page.locator("#busiest")).to_contain_text(f'happybase.Connection("127.0.0.1", {server.port})')
    check_contrast(page)
    page.get_by_role("button", name="Copy").first.click()
    paste(page.evaluate("navigator.clipboard.readText()"))
    page.get_by_role("link", name="people", exact=True).click()
    page.get_by_role("link", name="Browse rows").click()
    expect(page.locator("#rows-list .value")).to_have_text("Ada Lovelace")


def test_lag_is_shown_on_both_sides(visit, start_server):
    primary = start_server()
    create(primary.client(2), "t")
    page = visit(primary)
    expect(page.locator("#server-facts")).to_contain_text("Free disk")
    expect(page.locator("#feed")).to_be_hidden()
    primary.client("Admin").getChanges({"follower": "kafka", "since": "now"})
    put(primary.client(2), "t", {"r": {"f:q": bytes(3000)}})
    standby = start_server("--follow", primary.address)
    expect(page.locator("#followers tbody tr")).to_have_text(
        [re.compile(r"kafka[\d.]+ m?s3[.\d]* KiB"), re.compile("standby-")]
    )
    own = visit(standby).locator("#followers tbody tr")
    expect(own).to_have_text(re.compile(rf"This standby of {primary.address}[\d.]+ .?s0 B"))


def test_the_busy_table_is_first_among_hundreds(visit, start_server):
    server = start_server()
    client = server.client(2)
    for number in range(1, 301):
        create(client, f"t{number:03}")
    put(client, "t150", {f"r{number}": {"f:q": "large, and once busy"} for number in range(1000)})
    page = visit(server)
    under_light_load(page, client, "t280", "r", page.locator("#busiest .table").first.get_by_text("t280"))
    page.get_by_role("link", name="All 300 tables").click()
    names = page.locator("#tables-list td.title")
    under_light_load(page, client, "t280", "r", names.first.get_by_text("t280"))
    page.get_by_role("radio", name="Size").check()
    expect(names.first).to_have_text("t150")
    page.get_by_role("radio", name="Name").check()
    page.get_by_role("button", name="Next").click()
    expect(names.first).to_have_text("t051")
    page.get_by_role("searchbox").fill("T30")
    page.reload()
    expect(names).to_have_text(["t300"])


def test_a_stopped_server_is_unreachable_and_has_no_rates(visit, start_server):
    server = start_server()
    page = visit(server)
    expect(page.locator("#rate")).to_have_text("0", use_inner_text=True)
    with paused(server.process):
        expect(page.locator("#health")).to_have_text("Unreachable")
        expect(page.locator("#rate")).to_be_hidden()
        check_contrast(page)
    expect(page.locator("#health")).to_have_text("Healthy")
    expect(page.locator("#rate")).to_be_visible()


def test_every_view_fits_a_phone_and_has_contrast(visit, start_server):
    server = start_server("--slow-call", "1ms")
    client = server.client(2)
    table = "a_long_name_" * 8
    create(client, table, [ATTACK, *(f"k{number:03}" for number in range(126))], **{"coprocessor$1": ATTACK})
    put(client, table, {"k000": {"f:q": "word " * 100_000}, ATTACK: {f"f:{ATTACK}": bytes(8)}})
    server.client("Admin").takeSnapshot("monday", table)

    def check():
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("img").count() == 0
        check_contrast(page)

    page = visit(server, **PHONE)
    under_light_load(page, client, table, "k100", page.locator("#busiest .tag.hot"))
    expect(page.locator("#busiest")).to_contain_text(re.compile(r"k100 → k101 · 0 B · [\d.]+ read"))
    expect(page.locator("#busiest")).to_contain_text(f"The coprocessor '{ATTACK}' will not run")
    bars = page.locator("#busiest .bars a").evaluate_all("(bars) => bars.map((bar) => bar.offsetWidth)")
    assert (len(bars), min(bars) >= 2) == (128, True)
    hot = page.locator("#busiest .bars .hot").bounding_box()
    assert (hot["width"] >= 6, hot["height"] >= 40) == (True, True)
    check()
    go(page, "#/tables")
    expect(page.locator("#tables-list .tag")).to_have_text("settings not obeyed")
    check()
    go(page, f"#/tables/{table}")
    for part, text in {"snapshots": "monday", "schema": "TTL FOREVER", "table-notice": "will not run"}.items():
        expect(page.locator(f"#{part}")).to_contain_text(text)
    check()
    go(page, rows_of(table, versions=2))
    expect(keys(page)).to_have_text([ATTACK, "k000"])
    assert page.locator("#rows-list .value").last.bounding_box()["width"] > 300
    check()
    page.get_by_label("Open f:q").click()
    expect(page.locator("#value-more")).to_be_visible()
    check()


def test_a_user_sees_only_what_the_rights_allow(visit, start_server, tmp_path):
    (tmp_path / "init").write_text("create 'shop', 'f'; create 'vault', 'f'; put 'shop', 'r', 'f:q', 'v'")
    users = write_users(tmp_path / "users", {"user o'hara": "read=shop", "user monitor": ""})
    server = start_server("--auth", users, "--init", tmp_path / "init")
    page = visit(server, http_credentials={"username": "o'hara", "password": PASSWORD})
    expect(page.locator("#slow-calls")).to_contain_text("Needs admin rights")
    expect(page.locator("#busiest .table > div > a")).to_have_text(["shop"])
    for address, part in ("#/tables/vault", "#table-notice"), (rows_of("vault"), "#rows-status"):
        go(page, address)
        expect(page.locator(part)).to_contain_text("lacks the right 'read' on 'vault'")
    go(page, rows_of("shop", key="r"))
    expect(page.locator("#rows-command")).to_contain_text('get "shop", "r"')
    command = page.locator("#rows-command pre").text_content()
    assert "value=v" in paste(f"ROWGATE_PASSWORD='{PASSWORD}' {command}").stdout

    page = visit(server, http_credentials={"username": "monitor", "password": PASSWORD})
    expect(page.locator("#busiest")).to_have_text("There are no tables that you may read.")


def test_a_gateway_shows_its_cluster_and_the_loss_of_it(visit, start_server, tmp_path):
    cluster = start_server()
    client = cluster.client(2)
    create(client, "t", ["m"])
    create(client, "off")
    client.disableTable({"qualifier": "off"})
    put(client, "t", {"a": {f"f:{number:02}": "v" for number in range(60)}, "z": {"f:q": "long " * 300}})
    with Gateway(tmp_path / "gateway", cluster.address) as gateway:
        page = visit(gateway, "#/tables?sort=name")
        expect(page.locator("#tables-list td.title")).to_have_text(["offdisabled", "t"])
        go(page, "#/tables/t")
        under_light_load(page, client, "t", "z", page.locator("#regions-list tr:has(.hot)").get_by_text("m → last row"))
        go(page, rows_of("t"))
        page.get_by_text("More than 50 cells").click()
        expect(page.locator("#rows-list .cell")).to_have_count(61)
        page.get_by_label("Open f:q").click()
        expect(page.locator("#value-body")).to_have_text("long " * 300)
        go(page, "#/")
        expect(page.locator("#server-facts")).to_contain_text("in an HBase cluster")
        with paused(cluster.process):
            expect(page.locator("#fault")).to_contain_text("The gateway, or its cluster, does not answer")
        expect(page.locator("#health")).to_have_text("Healthy")
