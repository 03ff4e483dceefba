// The view of one table: its regions, schema and snapshots.
import { readable } from "./bytes.js";
import { byId, el, facts, fill, grid, inGroup, live, note, Pager, problem } from "./dom.js";
import { count, dateToSeconds, rate, shorten, size, sum } from "./format.js";
import { rowsLink } from "./query.js";
import { byLoad, bySize, Rates } from "./rates.js";
import { drawRegions, keyOfRegion, measureHeat, range, regionLink, regionTags } from "./regions.js";
import { ask, pace, poll } from "./server.js";
import { tableTags } from "./tables.js";

const MAIN_SETTINGS = ["VERSIONS", "MIN_VERSIONS", "TTL", "COMPRESSION"];
const FOREVER = String(2 ** 31 - 1);

const form = byId("regions-form");
const pager = new Pager("regions-pager", 10, listRegions);
let table = null;

function listRegions() {
  const order = { load: byLoad, size: bySize }[form.sort.value];
  const shown = pager.cut(order ? table.bars.toSorted(order) : table.bars);
  const link = (region) =>
    el("a.bytes", { href: regionLink(table.name, region), ...inGroup(region === shown[0]) }, range(region));
  fill(
    "regions-list",
    grid(shown, "No regions.", [
      [
        "Rows",
        "title",
        (region) => [link(region), ...regionTags(region), region.fault && el("div.bad", {}, region.fault)],
      ],
      ["Reads/s", "number", (region) => live(rate(region.reads))],
      ["Writes/s", "number", (region) => live(rate(region.writes))],
      ["Size", "number", (region) => size(region.bytes)],
    ]),
  );
}

form.addEventListener("input", () => {
  pager.page = 0;
  listRegions();
});

function drawSettings(settings) {
  const shown = (name, value) => (name === "TTL" && value === FOREVER ? "FOREVER" : shorten(readable(value), 1000));
  const setting = ([name, value]) =>
    el(MAIN_SETTINGS.includes(name) ? "li" : "li.quiet", {}, `${readable(name)} `, el("b", {}, shown(name, value)));
  const isMain = ([name]) => MAIN_SETTINGS.includes(name);
  return el("ul.settings", {}, settings.toSorted((a, b) => isMain(b) - isMain(a)).map(setting));
}

function showSchema({ families, settings }) {
  const part = (title, list) => el("div.family", {}, title, drawSettings(list));
  fill(
    "schema",
    families.map((family) => part(el("h3.bytes", {}, readable(family.name)), family.settings)),
    settings.length > 0 && part(el("h3", {}, "The table's settings"), settings),
  );
}

function showSnapshots({ snapshots }) {
  fill(
    "snapshots",
    typeof snapshots === "string"
      ? problem(snapshots)
      : grid(snapshots, "None.", [
          ["Snapshot", "title", ({ name }) => name],
          ["Taken", "number", ({ createdMs }) => dateToSeconds(createdMs)],
          ["Expires", "number", ({ createdMs, ttlS }) => (ttlS > 0 ? dateToSeconds(createdMs + ttlS * 1000) : "never")],
        ]),
  );
}

function draw() {
  const total = (name) => (table.bars[0]?.[name] === null ? null : sum(table.bars.map((region) => region[name])));
  fill("table-tags", tableTags({ enabled: table.enabled }));
  fill("table-notice", table.warning && problem(table.warning));
  fill(
    "table-facts",
    facts([
      ["Size", size(table.bytes)],
      ["Regions", count(table.regions)],
      ["Rows read a second", live(rate(total("reads")))],
      ["Rows written a second", live(rate(total("writes")))],
    ]),
  );
  fill("regions", drawRegions(table));
  listRegions();
  showSchema(table);
  showSnapshots(table);
  byId("table-parts").hidden = false;
}

function showOnly(notice) {
  fill("table-tags");
  fill("table-notice", notice);
  byId("table-parts").hidden = true;
}

export function showTable({ name }, signal) {
  fill("table-name", name);
  byId("table-rows").href = rowsLink({ table: name });
  showOnly(note("Loading…"));
  pager.page = 0;
  const rates = new Rates();
  poll(signal, {
    load: () => ask("table", { table: name }),
    show(answer, tookMs) {
      table = answer;
      rates.measure(table.nowMs, table.bars, keyOfRegion);
      measureHeat(table.bars);
      draw();
      return rates.isReady ? pace(table.regions, tookMs) : 600;
    },
    fail: (error) => error.status && showOnly(problem(error.message)),
  });
}
