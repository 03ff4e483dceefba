// The overview: the server's traffic, its busiest tables, and what has happened lately.
import { readable } from "./bytes.js";
import { byId, el, facts, fill, grid, live, note, problem } from "./dom.js";
import { clock, count, date, duration, peak, plural, rate, size, sum } from "./format.js";
import { byLoad, bySize, Rates } from "./rates.js";
import { drawRegions, keyOfRegion, measureHeat, range } from "./regions.js";
import { pace, poll } from "./server.js";
import { firstSteps, loadTables, tableLink, tableTags } from "./tables.js";

const HISTORY = 60; // polls
const BUSIEST = 5;

// ---- Calls ----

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

// Draws each list of values in @series in the tone that is its key. Returns the highest value.
function drawChart(id, series) {
  const highest = peak(Object.values(series).flat());
  const shapes = Object.entries(series).flatMap(([tone, values]) => {
    const left = HISTORY - values.length;
    const line = values.map((value, i) => `${left + i},${100 - (96 * value) / (highest || 1)}`).join(" ");
    const area = `${left},100 ${line} ${HISTORY - 1},100`;
    return Object.entries({ polygon: area, polyline: line }).map(([tag, points]) => {
      const shape = document.createElementNS(byId(id).namespaceURI, tag);
      shape.setAttribute("points", points);
      shape.setAttribute("class", tone);
      return shape;
    });
  });
  const width = Math.max(2, ...Object.values(series).map((values) => values.length));
  byId(id).setAttribute("viewBox", `${HISTORY - width} 0 ${width - 1} 100`);
  fill(id, shapes);
  return highest;
}

// What each method has done since the overview @before.
function methodChanges(now, before) {
  const seconds = Math.max(now.nowMs - before.nowMs, 1) / 1000;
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

const samples = [];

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
  fill("rate", rate(sample.rate));
  fill("error-rate", el(errorRate > 0 ? "span.bad" : "span", {}, plural(Math.ceil(errorRate), "error")));
  fill("rate-scale", `peak ${count(drawChart("rate-chart", { cool: past("rate") }))}`);
  fill("median", duration(sample.median));
  fill("tail", duration(sample.tail));
  fill("latency-scale", `peak ${duration(drawChart("latency-chart", { warm: past("tail"), cool: past("median") }))}`);
}

function showMethods(methods, boundsUs) {
  fill(
    "methods",
    grid(
      methods.sort((a, b) => b.calls - a.calls),
      "No calls yet.",
      [
        ["Method", "title", (method) => [method.method, " ", el("span.quiet", {}, method.api)]],
        ["Calls/s", "number", (method) => live(rate(method.rate))],
        ["Calls", "number", (method) => count(method.calls)],
        ["Errors", "number", (method) => count(method.errors)],
        ["Median", "number", (method) => duration(percentile(method.buckets, boundsUs, 0.5))],
        ["p99", "number", (method) => duration(percentile(method.buckets, boundsUs, 0.99))],
      ],
    ),
  );
}

// ---- The server ----

function showServer(now) {
  fill("memory", size(now.memoryBytes));
  fill("budget", `of ${size(now.budgetBytes)}`);
  byId("memory-meter").style.width = `${(100 * now.memoryBytes) / now.budgetBytes}%`;
  fill(
    "clients",
    facts([
      ["Connections", count(now.connections)],
      ["Scanners", count(now.scanners)],
      now.principal && ["Failed logins", count(now.failedLogins)],
    ]),
  );
  fill(
    "server-facts",
    facts([
      ["Up for", duration((now.nowMs - now.startedMs) * 1000)],
      now.isCluster && ["Data", "in an HBase cluster"],
      !now.isCluster && ["Free disk", size(now.diskFreeBytes)],
      !now.isCluster && ["WAL backlog", size(now.walBacklogBytes)],
      !now.isCluster && ["Compactions pending", count(now.pendingCompactions)],
      now.certificateExpiryMs > 0 && ["Certificate expires", date(now.certificateExpiryMs).slice(0, 10)],
    ]),
  );
}

function showFollowers({ followers, standby }) {
  const all = standby ? [{ ...standby, name: `This standby of ${standby.name}` }, ...followers] : followers;
  const lag = ({ isExpired, lagMs }) => (isExpired ? el("span.bad", {}, "expired") : live(duration(lagMs * 1000)));
  byId("feed").hidden = all.length === 0;
  fill(
    "followers",
    grid(all, "", [
      ["Follower", "title", (follower) => follower.name],
      ["Time behind", "number", lag],
      ["Log behind", "number", (follower) => live(size(follower.lagBytes))],
    ]),
  );
}

function showLogs({ events, slowCalls, isAdmin, isCluster }) {
  const change = ({ action, before, after }) => (action === "sweep" ? "compaction" : `${action} ${before} → ${after}`);
  const table = ({ table: name }) => name && el("a", { href: tableLink(name), tabindex: -1 }, name);
  fill(
    "events",
    grid(events, isCluster ? "HBase's master lists these." : "None since the server started.", [
      ["Table", "title", table],
      ["Change", "", (event) => el("span", { title: range(event) }, change(event))],
      ["At", "number", (event) => clock(event.atMs)],
      ["Took", "number", (event) => duration(event.tookUs)],
      ["Writes paused", "number", (event) => duration(event.pauseUs)],
    ]),
  );
  const whenEmpty = isAdmin ? "None. The threshold is --slow-call." : "Needs admin rights on all tables.";
  fill(
    "slow-calls",
    grid(slowCalls, whenEmpty, [
      ["Method", "title", (call) => call.method + (call.failed ? " (failed)" : "")],
      ["Table", "", table],
      ["Row", "bytes", (call) => readable(call.row)],
      ["Client", "", (call) => call.client],
      ["At", "number", (call) => clock(call.atMs)],
      ["Took", "number", (call) => duration(call.tookUs)],
    ]),
  );
}

// Takes each poll, also while another view is open, so that the charts have their past. @previous may be null.
export function updateOverview(now, previous) {
  const before = previous?.startedMs === now.startedMs ? previous : now;
  const methods = methodChanges(now, before);
  if (before !== now) showTraffic(methods, now.boundsUs);
  showServer(now);
  showFollowers(now);
  showMethods(methods, now.boundsUs);
  showLogs(now);
}

// ---- The busiest tables ----

function drawTable(totals, table) {
  const load = totals.reads === null ? null : totals.load;
  return el(
    "div.table",
    {},
    el(
      "div",
      {},
      el("a", { href: tableLink(table.name) }, table.name),
      tableTags({ ...totals, warning: false }),
      el("small", {}, `${plural(table.regions, "region")} · ${size(table.bytes)}`),
      el("small", {}, live(rate(load)), " rows a second"),
    ),
    el("div", {}, drawRegions(table), table.warning && el("p.caption.bad", {}, table.warning)),
  );
}

const byUrgency = (a, b) => (b.faulty > 0) - (a.faulty > 0) || byLoad(a, b) || bySize(a, b);

// The regions come one poll after the ranking that asks for them.
export function showOverview(_, signal) {
  const [tableRates, regionRates] = [new Rates(), new Rates()];
  let wanted = [];
  if (!byId("busiest").hasChildNodes()) fill("busiest", note("Loading…"));
  poll(signal, {
    load: () => loadTables(wanted),
    show({ nowMs, tables, drawn, regions }, tookMs) {
      const isFirst = wanted.length === 0 && tables.length > 0;
      tableRates.measure(nowMs, tables, (table) => table.name);
      wanted = tables
        .sort(byUrgency)
        .slice(0, BUSIEST)
        .map((table) => table.name);
      fill("all-tables", tables.length > BUSIEST ? `All ${count(tables.length)} tables` : "");
      if (isFirst) return 0;

      for (const table of drawn) for (const region of table.bars) region.table = table.name;
      regionRates.measure(
        nowMs,
        drawn.flatMap((table) => table.bars),
        (region) => `${region.table} ${keyOfRegion(region)}`,
      );
      for (const table of drawn) measureHeat(table.bars);
      const byName = new Map(drawn.map((table) => [table.name, table]));
      const shown = tables.filter(({ name }) => byName.has(name));
      fill(
        "busiest",
        tables.length === 0 ? firstSteps() : shown.map((totals) => drawTable(totals, byName.get(totals.name))),
      );
      return regionRates.isReady ? pace(regions, tookMs) : 600;
    },
    fail: (error) => error.status && fill("busiest", problem(error.message)),
  });
}
