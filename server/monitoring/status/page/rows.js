// The row browser. It shows what the address names, so that a page of rows can be linked to, and Back works.
import { readable } from "./bytes.js";
import { byId, el, enable, fill, inGroup, note, onPress, problem, snippet } from "./dom.js";
import { download } from "./download.js";
import { clock, date, plural, shorten, size } from "./format.js";
import { at, inRow, requestFields, rowsLink, shellCommand, shellStatement } from "./query.js";
import { ask, server } from "./server.js";
import { loadTables, tableLink } from "./tables.js";
import { openValue, preview } from "./value.js";

const PAGE_ROWS = 20;
const MORE_CELLS = 500;
const MODES = { prefix: ["prefix"], key: ["key"], range: ["start", "stop"] };
const OPTIONS = ["columns", "versions", "from", "to", "reversed"];

const form = byId("rows-form");
const previousPages = new Map(); // by address

// What is on the screen: the `query`, its `rows`, and where the `next` page starts, or null.
let page = null;
let task = null; // the controller of the running search or download

// ---- The form ----

function showMode() {
  for (const [mode, names] of Object.entries(MODES)) {
    for (const name of names) form[name].closest("label").hidden = form[name].disabled = mode !== form.mode.value;
  }
}

function fillForm(query) {
  for (const input of form.querySelectorAll("input[type=text]")) input.value = query[input.name] ?? "";
  form.reversed.checked = Boolean(query.reversed);
  form.mode.value = Object.keys(MODES).find((mode) => MODES[mode].some((name) => query[name])) ?? form.mode.value;
  byId("rows-options").open ||= OPTIONS.some((name) => query[name]);
  showMode();
}

function clearErrors() {
  for (const message of form.querySelectorAll(".problem")) message.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
}

// Shows the error under the field that caused it, if one did.
function showError(error) {
  const field =
    error.field ?? (error.message.startsWith("Filter: ") ? "filter" : error.status === 404 ? "table" : null);
  fill("rows-status", field ? "See the error above." : problem(error.message));
  byId("rows-export").hidden ||= page.rows.length === 0;
  if (!field) return;
  form[field].setAttribute("aria-invalid", true);
  form[field].closest("label").append(problem(error.message.replace(/^Filter: /, "")));
}

function go(query) {
  if (location.hash === rowsLink(query)) dispatchEvent(new Event("hashchange"));
  else location.hash = rowsLink(query);
}

form.addEventListener("change", showMode);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  go({ ...Object.fromEntries(new FormData(form)), table: form.table.value.trim(), mode: "" });
});

form.table.addEventListener("focus", async () => {
  const { tables } = await loadTables().catch(() => ({ tables: [] })); // the names are only suggestions
  fill(
    "table-names",
    tables.map(({ name }) => el("option", { value: name })),
  );
});

// ---- The rows ----

function drawCell(cell, r, c, isOlder) {
  const { kind, text } = preview(cell);
  const column = shorten(`${readable(cell.family)}:${readable(cell.qualifier)}`, 200);
  const button = { type: "button", "aria-label": `Open ${column}`, ...inGroup(r === 0 && c === 0) };
  return el(
    `div.cell.${isOlder ? "older" : ""}`,
    { "data-cell": c },
    el("span.column.bytes", {}, column),
    el(`span.value.bytes.is-${kind}`, {}, text),
    el("button.kind", button, kind === "number" || kind === "empty" ? kind : `${kind} · ${size(cell.size)}`),
    el("time", { title: `Timestamp ${cell.timestamp}` }, date(cell.timestamp)),
  );
}

function drawRow({ key, cells, hasMore }, r) {
  const isOlder = (c) =>
    c > 0 && cells[c].qualifier === cells[c - 1].qualifier && cells[c].family === cells[c - 1].family;
  return el(
    "article.row",
    { "data-row": r },
    el("h3.bytes", {}, shorten(readable(key), 300)),
    el(
      "div",
      {},
      cells.map((cell, c) => drawCell(cell, r, c, isOlder(c))),
      hasMore &&
        el(
          "button.more",
          { type: "button", ...inGroup(false) },
          `More than ${plural(cells.length, "cell")}: show more`,
        ),
    ),
  );
}

async function showMoreCells(row, article) {
  const skip = row.cells.length;
  const [rest] = (await ask("rows", { ...requestFields(inRow(page.query, row.key)), skip, cells: MORE_CELLS })).rows;
  if (skip !== row.cells.length || !page.rows.includes(row)) return; // pressed twice, or the page was turned
  row.cells.push(...(rest?.cells ?? []));
  row.hasMore = rest?.hasMore;
  fill("rows-list", page.rows.map(drawRow));
  article.querySelector(`[data-cell="${skip}"] button`)?.focus();
}

byId("rows-list").addEventListener("click", ({ target }) => {
  const article = target.closest("[data-row]");
  const row = page.rows[article?.dataset.row];
  if (target.matches(".more")) showMoreCells(row, article).catch(showError);
  else if (target.matches(".kind") || (target.matches(".value") && getSelection().isCollapsed))
    openValue(page.query.table, row.key, row.cells[target.closest("[data-cell]").dataset.cell]);
});

function whyEmpty(query) {
  const isNarrowed = query.filter || query.columns || query.from || query.to;
  if (query.key) return isNarrowed ? "No such row, or none of its cells match." : "No such row.";
  if (query.after || query.resume) return "No more rows.";
  if (isNarrowed) return "No rows match.";
  return query.prefix
    ? "No row has this prefix."
    : query.start || query.stop
      ? "No rows in this range."
      : "The table is empty.";
}

// ---- Searching ----

// Runs one search or download at a time, until it ends, is cancelled, or the view is left.
async function run(work, onCancel) {
  task?.abort();
  const own = (task = new AbortController());
  enable(byId("rows-cancel"), true);
  try {
    await work(own.signal);
  } catch (error) {
    if (task === own) own.signal.aborted ? fill("rows-status", onCancel()) : showError(error);
  }
  if (task !== own) return;
  enable(byId("rows-cancel"), false);
  enable(byId("rows-next"), Boolean(page.next));
  byId("rows-list").removeAttribute("aria-busy");
}

const place = (next) => (next ? [" at ", el("span.bytes", {}, shorten(readable(next.after ?? next.resume), 60))] : []);

// The server answers twice a second, so a filter that matches little shows how far it has come.
async function search(signal) {
  const { query, rows } = page;
  const statement = shellStatement(query);
  server.known.then(() => page.query === query && fill("rows-command", snippet(shellCommand(statement))));
  for (let from = query; from !== null && rows.length < PAGE_ROWS; from = page.next && at(query, page.next)) {
    fill("rows-status", "Searching", place(page.next), "…");
    const answer = await ask("rows", { ...requestFields(from), rows: PAGE_ROWS - rows.length }, signal);
    rows.push(...answer.rows);
    page.next = answer.next;
    fill("rows-list", rows.map(drawRow));
  }
  if (rows.length === 0) fill("rows-list", note(whyEmpty(query)));
  fill(
    "rows-status",
    `${plural(rows.length, "row")} of `,
    el("a", { href: tableLink(query.table) }, query.table),
    `, read at ${clock(Date.now())}`,
  );
}

function turnTo(next) {
  const query = at(page.query, {
    after: next.after && readable(next.after),
    resume: next.resume && readable(next.resume),
  });
  if (byId("rows-list").getBoundingClientRect().top < 0) byId("rows-bar").parentNode.scrollIntoView();
  previousPages.set(rowsLink(query), page.query);
  go(query);
}

onPress(byId("rows-next"), () => turnTo(page.next));
onPress(byId("rows-previous"), () => go(previousPages.get(rowsLink(page.query)) ?? at(page.query, {})));
onPress(byId("rows-cancel"), () => task.abort());

for (const button of byId("rows-export").querySelectorAll("[data-format]")) {
  const work = async (signal) => {
    fill("rows-status", "Downloading…");
    await download(page.query, button.dataset.format, signal, (bytes) =>
      fill("rows-status", `Downloading: ${size(bytes)}…`),
    );
    fill("rows-status", "Downloaded all rows of the query.");
  };
  onPress(button, () => run(work, () => "The download was cancelled."));
}

export function showRows(query, signal) {
  signal.addEventListener("abort", () => {
    task?.abort();
    task = null;
    byId("value").close();
  });
  page = { query, rows: [], next: null };
  fillForm(query);
  clearErrors();
  fill("rows-command");
  fill("rows-list", !query.table && note("Name a table to see its rows. Nothing here changes any data."));
  byId("rows-bar").hidden = byId("rows-export").hidden = !query.table;
  if (!query.table) return;
  const isLater = Boolean(query.after || query.resume);
  byId("rows-previous").textContent = isLater && !previousPages.has(rowsLink(query)) ? "First" : "Previous";
  enable(byId("rows-previous"), isLater);
  enable(byId("rows-next"), false);
  byId("rows-list").setAttribute("aria-busy", true);
  run(search, () => ["Cancelled", ...place(page.next), page.next ? ". Next goes on from there." : "."]);
}
