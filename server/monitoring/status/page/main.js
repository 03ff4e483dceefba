// Shows the view that the address names, and whether the server answers.
import { byId, fill } from "./dom.js";
import { clock } from "./format.js";
import { showOverview, updateOverview } from "./overview.js";
import { showRows } from "./rows.js";
import { ask, poll, server } from "./server.js";
import { showTable } from "./table.js";
import { showTables } from "./tables.js";

const POLL_MS = 1000;
const UNREACHABLE_MS = 2500;

// ---- Health ----

let answeredAt = null;

function showHealth(word, fault, isStale) {
  fill("health", word);
  fill("fault", fault);
  byId("health").classList.toggle("bad", Boolean(fault));
  byId("fault").hidden = !fault;
  document.body.classList.toggle("stale", isStale);
}

function showUnreachable(error) {
  const who = server.overview?.isCluster ? "The gateway, or its cluster," : "The server";
  const since = answeredAt ? ` What you see is from ${clock(answeredAt)} or before.` : "";
  showHealth(
    [401, 403].includes(error?.status) ? "Refused" : "Unreachable",
    (error?.message ?? `${who} does not answer.`) + since,
    true,
  );
}

// A stopped server keeps its connections open, so silence counts too. The request waits on, rather than pile up.
poll(null, {
  load() {
    const timer = setTimeout(showUnreachable, UNREACHABLE_MS);
    return ask("overview", { brief: 1 }).finally(() => clearTimeout(timer));
  },
  show(now) {
    answeredAt = Date.now();
    showHealth(now.fault ? "Faulty" : "Healthy", now.fault, false);
    fill("about", [now.version, location.host, now.principal].filter(Boolean).join(" · "));
    updateOverview(now, server.overview);
    server.overview = now;
    server.onKnown();
    return POLL_MS;
  },
  fail: showUnreachable,
});

// ---- Views ----

// Each takes the fields of its address, and a signal that aborts when it is left.
const VIEWS = {
  overview: { show: showOverview, tab: "overview", title: () => "Overview" },
  tables: { show: showTables, tab: "tables", title: () => "Tables" },
  table: { show: showTable, tab: "tables", title: ({ name }) => name },
  rows: { show: showRows, tab: "rows", title: ({ table }) => (table ? `Rows of ${table}` : "Rows") },
};

// #/, #/tables?..., #/tables/NAME or #/rows?..., for which #table=... is another spelling.
function readAddress() {
  const [, path, query] = /^#?([^?]*)\??(.*)/.exec(location.hash.replace(/^#(?=table=)/, "#/rows?"));
  const fields = Object.fromEntries(new URLSearchParams(query));
  const name = /^\/tables\/(.+)/.exec(path)?.[1];
  if (name) return ["table", { name: new URLSearchParams(`name=${name}`).get("name") }];
  return [{ "/tables": "tables", "/rows": "rows" }[path] ?? "overview", fields];
}

let current = null;

function route() {
  const [name, fields] = readAddress();
  const view = VIEWS[name];
  const isAnother = current !== null && current.name !== name;
  current?.leaving.abort();
  current = { name, leaving: new AbortController() };
  for (const other of Object.keys(VIEWS)) byId(`${other}-view`).hidden = other !== name;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.id === `${view.tab}-tab` ? "page" : null;
  document.title = `${view.title(fields)} · rowgate`;
  view.show(fields, current.leaving.signal);
  if (!isAnother) return;
  byId(`${name}-view`).focus({ preventScroll: true }); // the link that had the focus may be hidden now
  scrollTo(0, 0);
}

addEventListener("hashchange", route);
route();
