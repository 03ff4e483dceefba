// The view of all tables: searched, sorted, and a page at a time.
import { byId, el, fill, grid, live, note, Pager, problem, snippet, tag } from "./dom.js";
import { count, peak, plural, rate, size, sum } from "./format.js";
import { rowsLink, shellCommand } from "./query.js";
import { byLoad, bySize, Rates } from "./rates.js";
import { ask, pace, poll, server } from "./server.js";

const TOTALS = ["name", "enabled", "warning", "regions", "faulty", "bytes", "read", "written"];
const byName = (a, b) => (a.name < b.name ? -1 : 1);

export const tableLink = (name) => `#/tables/${name}`;

export const tableTags = ({ enabled, faulty, warning }) => [
  !enabled && tag("disabled"),
  faulty > 0 && tag("faulty", "bad"),
  Boolean(warning) && tag("settings not obeyed", "bad"),
];

// Returns the totals of all `tables`, by name, and the regions of those named in @draw.
export async function loadTables(draw = []) {
  const [{ nowMs, totals, drawn }] = await Promise.all([ask("tables", { draw: draw.join(",") }), server.known]);
  const tables = totals.map((values) => Object.fromEntries(TOTALS.map((name, i) => [name, values[i]])));
  return { nowMs, drawn, tables: tables.sort(byName), regions: sum(tables.map((table) => table.regions)) };
}

// What a new server shows instead of tables.
export function firstSteps() {
  if (!server.overview.readsAll) return note("There are no tables that you may read.");
  const port = location.port || (location.protocol === "https:" ? 443 : 80);
  return el(
    "div.steps",
    {},
    el("p", {}, el("b", {}, "No tables yet."), " Make one, with a row to look at:"),
    snippet(shellCommand("create 'people', 'd'\nput 'people', 'ada', 'd:name', 'Ada Lovelace'")),
    el("p", {}, "This port also speaks Thrift 1 and 2, REST and HBase's RPC. To connect from Python:"),
    snippet(
      `import happybase\nconnection = happybase.Connection("${location.hostname.replace(/[[\]]/g, "")}", ${port})`,
    ),
  );
}

const form = byId("tables-form");
const pager = new Pager("tables-pager", 50, draw);
let tables = null;

function draw() {
  if (tables === null) return fill("tables-list", note("Loading…"));
  const words = form.search.value.toLowerCase().split(/\s+/);
  const found = tables.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
  const shown = pager.cut(found.sort({ size: bySize, name: byName }[form.sort.value] ?? byLoad));
  const busiest = peak(tables.map((table) => table.load)) || 1;
  const share = (table) => el("div.meter", {}, el("div", { style: `width: ${(100 * table.load) / busiest}%` }));
  fill("tables-count", `${plural(tables.length, "table")} · ${size(sum(tables.map((table) => table.bytes)))}`);
  fill(
    "tables-list",
    tables.length === 0
      ? firstSteps()
      : grid(shown, "No table has such a name.", [
          ["Table", "title", (table) => [el("a", { href: tableLink(table.name) }, table.name), ...tableTags(table)]],
          ["Load", "share", share],
          ["Reads/s", "number", (table) => live(rate(table.reads))],
          ["Writes/s", "number", (table) => live(rate(table.writes))],
          ["Size", "number", (table) => size(table.bytes)],
          ["Regions", "number", (table) => count(table.regions)],
          [
            "",
            "number",
            ({ name }) => el("a", { href: rowsLink({ table: name }), "aria-label": `Rows of ${name}` }, "Rows"),
          ],
        ]),
  );
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  history.replaceState(null, "", `#/tables?${new URLSearchParams(new FormData(form))}`);
  pager.page = 0;
  draw();
});

export function showTables({ search = "", sort = "load" }, signal) {
  form.search.value = search;
  form.sort.value = sort;
  draw();
  const rates = new Rates();
  poll(signal, {
    load: loadTables,
    show(answer, tookMs) {
      tables = answer.tables;
      rates.measure(answer.nowMs, tables, (table) => table.name);
      draw();
      return rates.isReady ? pace(answer.regions, tookMs) : 600;
    },
    fail: (error) => error.status && fill("tables-list", problem(error.message)),
  });
}
