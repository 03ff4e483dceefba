// Users' keys and values reach the document only as text nodes and attributes, never as markup.
"use strict";

const POLL_MS = 1000;
const HISTORY = 60; // polls
const AXIS_LABELS = 8;
const HOT_ROWS_PER_SECOND = 100; // the least that looks fully hot

const byId = (id) => document.getElementById(id);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Makes @old look like @fresh, but keeps the nodes that it can, so that clicks, selections and tooltips survive a poll.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || !old.attributes || old.attributes.length !== fresh.attributes.length) {
    return old.replaceWith(fresh);
  }
  for (const { name, value } of fresh.attributes) {
    if (name === "style") old.style.cssText = value; // the page's security policy forbids setting the attribute
    else old.setAttribute(name, value);
  }
  patchChildren(old, [...fresh.childNodes]);
}

function patchChildren(parent, children) {
  if (parent.childNodes.length !== children.length) parent.replaceChildren(...children);
  else children.forEach((child, i) => patch(parent.childNodes[i], child));
}

const fill = (id, ...children) => patchChildren(byId(id), [...element("div", {}, ...children).childNodes]);

async function ask(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// ---- Words for numbers ----

function scaled(number, units) {
  const [factor, unit] = units.findLast(([least]) => number >= least) ?? units[0];
  const value = number / factor;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${unit}`;
}

const count = (number) => Math.round(number).toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;
const size = (bytes) => scaled(bytes, ["B", "KiB", "MiB", "GiB", "TiB"].map((unit, i) => [1024 ** i, unit]));
const clock = (ms) => new Date(ms).toLocaleTimeString("en-GB");
const range = ({ start, end }) => `${start || "first row"} → ${end || "last row"}`;
const TIME_UNITS = [[1, "µs"], [1e3, "ms"], [1e6, "s"], [60e6, "min"], [3600e6, "h"], [86400e6, "d"]];
const duration = (us) => (us === null ? "–" : scaled(us, TIME_UNITS));

function percentile(buckets, boundsUs, fraction) {
  let rank = sum(buckets) * fraction;
  for (const [i, calls] of buckets.entries()) {
    if (calls > 0 && rank <= calls) {
      const low = boundsUs[i - 1] ?? 0;
      return low + ((boundsUs[i] ?? low) - low) * (rank / calls);
    }
    rank -= calls;
  }
  return null;
}

// ---- Lists and charts ----

// Each column is [heading, class, a function that gives an item's text].
function showList(id, items, whenEmpty, columns) {
  if (items.length === 0) return fill(id, element("p", { className: "empty" }, whenEmpty));
  const heading = ([name, kind]) => element("th", { className: kind === "number" ? kind : "" }, name);
  const rows = items.map((item) =>
    element("tr", {}, ...columns.map(([, className, text]) => element("td", { className }, text(item)))),
  );
  fill(id, element("table", {}, element("tr", {}, ...columns.map(heading)), ...rows));
}

// Draws each list of values in @series in the tone that is its key. Returns the highest value.
function drawChart(id, series) {
  const peak = Math.max(0, ...Object.values(series).flat());
  const shapes = Object.entries(series).flatMap(([tone, values]) => {
    const left = HISTORY - values.length;
    const line = values.map((value, i) => `${left + i},${100 - (96 * value) / (peak || 1)}`).join(" ");
    const area = `${left},100 ${line} ${HISTORY - 1},100`;
    return Object.entries({ polygon: area, polyline: line }).map(([tag, points]) => {
      const shape = document.createElementNS(byId(id).namespaceURI, tag);
      shape.setAttribute("points", points);
      shape.setAttribute("class", tone);
      return shape;
    });
  });
  const width = Math.max(HISTORY / 4, ...Object.values(series).map((values) => values.length));
  byId(id).setAttribute("viewBox", `${HISTORY - width} 0 ${width - 1} 100`);
  fill(id, ...shapes);
  return peak;
}

// ---- Calls ----

const samples = [];

// What each method has done since the overview @before.
function methodChanges(now, before, seconds) {
  return now.methods.map((method) => {
    const old = before.methods.find((other) => other.api === method.api && other.method === method.method);
    return {
      ...method,
      rate: (method.calls - (old?.calls ?? 0)) / seconds,
      errorRate: (method.errors - (old?.errors ?? 0)) / seconds,
      recent: method.buckets.map((calls, i) => calls - (old?.buckets[i] ?? 0)),
    };
  });
}

function showTraffic(methods, boundsUs) {
  const buckets = [...boundsUs, Infinity].map((_, i) => sum(methods.map((method) => method.recent[i])));
  const sample = {
    rate: sum(methods.map((method) => method.rate)),
    median: percentile(buckets, boundsUs, 0.5),
    tail: percentile(buckets, boundsUs, 0.99),
  };
  if (samples.push(sample) > HISTORY) samples.shift();
  const past = (name) => samples.map((old) => old[name] ?? 0);
  const errorRate = sum(methods.map((method) => method.errorRate));
  fill("rate", count(sample.rate));
  fill("error-rate", plural(Math.ceil(errorRate), "error"));
  byId("error-rate").classList.toggle("bad", errorRate > 0);
  fill("rate-scale", `peak ${count(drawChart("rate-chart", { cool: past("rate") }))}`);
  fill("median", duration(sample.median));
  fill("tail", duration(sample.tail));
  fill("latency-scale", `peak ${duration(drawChart("latency-chart", { warm: past("tail"), cool: past("median") }))}`);
}

function showMethods(methods, boundsUs) {
  showList("methods", methods.sort((a, b) => b.calls - a.calls), "No calls yet.", [
    ["Method", "", (method) => method.method],
    ["API", "quiet", (method) => method.api],
    ["Per second", "number", (method) => count(method.rate)],
    ["Calls", "number", (method) => count(method.calls)],
    ["Errors", "number", (method) => count(method.errors)],
    ["Median", "number", (method) => duration(percentile(method.buckets, boundsUs, 0.5))],
    ["p99", "number", (method) => duration(percentile(method.buckets, boundsUs, 0.99))],
  ]);
}

// ---- Regions ----

// Gives each bar its rows read and written per second, smoothed. A new region has no past, and so no rate yet.
function measureHeat(table, before, seconds) {
  const oldBars = before.tables.find((other) => other.name === table.name)?.bars ?? [];
  for (const bar of table.bars) {
    const old = oldBars.find((other) => other.id === bar.id && other.start === bar.start);
    const rate = (name) => (old ? Math.max(0, bar[name] - old[name]) / seconds : 0);
    bar.reads = (rate("read") + (old?.reads || rate("read"))) / 2;
    bar.writes = (rate("written") + (old?.writes || rate("written"))) / 2;
    bar.heat = bar.reads + bar.writes;
  }
}

function heatColour(share) {
  const [from, to, part] = share < 0.5 ? ["idle", "mild", share * 2] : ["mild", "warm", share * 2 - 1];
  return `color-mix(in oklab, var(--${to}) ${Math.round(part * 100)}%, var(--${from}))`;
}

const linkToRows = (table, start = "") => `#${new URLSearchParams({ table: table.name, start })}`;

function drawBar(table, bar, largest, hottest) {
  const body = element("i", {});
  body.style.height = `${Math.round((100 * bar.bytes) / largest)}%`;
  body.style.background = heatColour(bar.heat / hottest);
  const title = [
    range(bar),
    `${size(bar.bytes)} in ${plural(bar.regions, "region")}`,
    `${count(bar.reads)} rows read and ${count(bar.writes)} written a second`,
    bar.fault ?? "",
  ].join("\n");
  return element("a", { href: linkToRows(table, bar.start), title, className: bar.fault ? "faulty" : "" }, body);
}

function drawAxis(bars) {
  const step = Math.ceil(bars.length / AXIS_LABELS);
  const labels = bars.flatMap((bar, i) => {
    if (i % step !== 0) return [];
    const label = element("span", {}, bar.start || "first row");
    label.style.flex = Math.min(step, bars.length - i);
    return [label];
  });
  return element("div", { className: "axis" }, ...labels);
}

function drawTable(table) {
  const heats = table.bars.map((bar) => bar.heat);
  const largest = Math.max(1, ...table.bars.map((bar) => bar.bytes));
  // An even load is mild: only a region with twice its share is fully hot.
  const hottest = Math.max(HOT_ROWS_PER_SECOND, (2 * sum(heats)) / heats.length, ...heats);
  const caption = element("div", {},
    element("a", { href: linkToRows(table) }, table.name),
    element("small", {}, `${plural(table.regions, "region")} · ${size(table.bytes)}`),
    element("small", {}, table.enabled ? `${plural(sum(heats), "row")} a second` : "disabled"),
  );
  if (table.warning) caption.append(element("small", {}, table.warning));
  const bars = element("div", { className: "bars" }, ...table.bars.map((bar) => drawBar(table, bar, largest, hottest)));
  return element("div", { className: "table" }, caption, element("div", {}, bars, drawAxis(table.bars)));
}

function showTables({ tables, tableCount }) {
  const hidden = tableCount - tables.length;
  const note = hidden > 0 ? `${plural(hidden, "more table")} not drawn.` : tableCount === 0 && "No tables yet.";
  fill("tables", ...tables.map(drawTable), note ? element("p", { className: "empty" }, note) : "");
  fill("table-names", ...tables.map((table) => element("option", { value: table.name })));
}

// ---- The overview ----

function showHealth(word, fault) {
  fill("health", word);
  byId("health").classList.toggle("bad", Boolean(fault));
  fill("fault", fault ?? "");
  byId("fault").hidden = !fault;
}

function showServer(now) {
  showHealth(now.fault ? "Faulty" : "Healthy", now.fault);
  fill("about", `${now.version} · ${location.host} · up ${duration((now.nowMs - now.startedMs) * 1000)}`);
  fill("memory", size(now.memoryBytes));
  fill("budget", `of ${size(now.budgetBytes)}`);
  byId("memory-meter").style.width = `${(100 * now.memoryBytes) / now.budgetBytes}%`;
  fill("connections", count(now.connections));
  fill("scanners", count(now.scanners));
  fill("table-count", count(now.tableCount));
}

function showLogs({ events, slowCalls }) {
  const change = ({ action, before, after }) => `${action} ${before} → ${after}`;
  showList("events", events, "None since the server started.", [
    ["Time", "quiet", (event) => clock(event.atMs)],
    ["Table", "", (event) => event.table],
    ["Change", "", (event) => element("span", { title: range(event) }, change(event))],
    ["Took", "number", (event) => duration(event.tookUs)],
    ["Writes paused", "number", (event) => duration(event.pauseUs)],
  ]);
  showList("slow-calls", slowCalls, "None. The threshold is the --slow-call flag.", [
    ["Time", "quiet", (call) => clock(call.atMs)],
    ["Method", "", (call) => call.method + (call.failed ? " (failed)" : "")],
    ["Table", "", (call) => call.table],
    ["Row", "bytes", (call) => call.row],
    ["Client", "quiet", (call) => call.client],
    ["Took", "number", (call) => duration(call.tookUs)],
  ]);
}

function showOverview(now, previous) {
  const before = previous?.startedMs === now.startedMs ? previous : now;
  const seconds = Math.max(now.nowMs - before.nowMs, 1) / 1000;
  const methods = methodChanges(now, before, seconds);
  if (before !== now) showTraffic(methods, now.boundsUs);
  for (const table of now.tables) measureHeat(table, before, seconds);
  showServer(now);
  showMethods(methods, now.boundsUs);
  showTables(now);
  showLogs(now);
}

async function poll(previous) {
  let now;
  try {
    now = await ask("page/overview");
    showOverview(now, previous);
  } catch (error) {
    showHealth("Unreachable", `The server does not answer: ${error.message}`);
  }
  setTimeout(poll, POLL_MS, now);
}

// ---- The row browser ----

// A key is a string with one character for each byte.
const utf8 = (text) => Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
const parseKey = (text) => utf8(text).replace(/\\x([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
const formatKey = (key) =>
  key.replace(/[^ -~]|\\/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);

function showRows({ rows, finished }) {
  const lines = rows.flatMap((row) => [
    ...row.cells.map((cell, i) => ({ ...cell, key: i ? "" : row.key, column: `${cell.family}:${cell.qualifier}` })),
    ...(row.hasMore ? [{ key: "", column: "… and more columns", value: "", timestamp: "" }] : []),
  ]);
  showList("rows", lines, finished ? "No rows from here on." : "No row was found in the time allowed.", [
    ["Row", "bytes", (line) => line.key],
    ["Column", "bytes", (line) => line.column],
    ["Value", "bytes", (line) => line.value],
    ["Timestamp", "number", (line) => line.timestamp],
  ]);
  for (const key of byId("rows").querySelectorAll("td:first-child")) {
    key.classList.toggle("continued", key.textContent === "");
  }
}

function goToRows(name, start) {
  const link = linkToRows({ name }, start);
  if (location.hash === link) browse();
  else location.hash = link;
}

// Shows what the address names, so that a screen of rows can be linked to, and Back works.
async function browse() {
  const link = location.hash;
  const { table, start = "" } = Object.fromEntries(new URLSearchParams(link.slice(1)));
  if (!table) return;
  byId("browse-table").value = table;
  byId("browse-start").value = start;
  byId("browse-next").disabled = true;
  try {
    const screen = await ask(`page/rows?${new URLSearchParams({ table, start: btoa(parseKey(start)) })}`);
    if (link !== location.hash) return;
    showRows(screen);
    byId("browse-next").disabled = screen.finished || screen.rows.length === 0;
    byId("browse-next").onclick = () => goToRows(table, formatKey(`${atob(screen.lastKey)}\0`));
  } catch (error) {
    fill("rows", element("p", { className: "empty bad" }, error.message));
  }
  byId("browser").scrollIntoView({ behavior: "smooth" });
}

byId("browse").addEventListener("submit", (event) => {
  event.preventDefault();
  goToRows(byId("browse-table").value.trim(), byId("browse-start").value);
});
addEventListener("hashchange", browse);
poll();
browse();
