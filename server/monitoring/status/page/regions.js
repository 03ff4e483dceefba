// Draws a table's regions as a strip of bars, in key order. Height is size, and colour is load.
import { readable } from "./bytes.js";
import { el, inGroup, live, tag } from "./dom.js";
import { peak, plural, rate, shorten, size, sum } from "./format.js";
import { rowsLink } from "./query.js";

const MAX_BARS = 128;
const AXIS_LABELS = 6;
const HOT = 0.85;

export const keyOfRegion = (region) => `${region.id} ${region.start}`;
export const regionLink = (table, { start, end }) => rowsLink({ table, start: readable(start), stop: readable(end) });

const bound = (key, whenOpen) => shorten(readable(key), 60) || whenOpen;
export const range = ({ start, end }) => `${bound(start, "first row")} → ${bound(end, "last row")}`;

// Gives each region a `heat` from 0 to 1. Only its share counts, so that a light load has hot spots too. An even load
// is 0.5, and a region is fully hot with twice the average.
export function measureHeat(regions) {
  const loads = regions.map((region) => region.load);
  const hottest = Math.max((2 * sum(loads)) / loads.length, peak(loads));
  for (const region of regions) region.heat = hottest > 0 ? region.load / hottest : 0;
}

export const regionTags = ({ heat, fault }) => [heat >= HOT && tag("hot", "hot"), fault && tag("faulty", "bad")];

// Neighbours that share a bar are as hot as the hottest of them.
function join(regions) {
  const total = (name) => sum(regions.map((region) => region[name]));
  return {
    start: regions[0].start,
    end: regions.at(-1).end,
    heat: peak(regions.map((region) => region.heat)),
    fault: regions.find((region) => region.fault)?.fault,
    ...Object.fromEntries(["regions", "bytes", "reads", "writes"].map((name) => [name, total(name)])),
  };
}

function toBars(regions) {
  const each = Math.ceil(regions.length / MAX_BARS);
  return Array.from({ length: Math.ceil(regions.length / each) }, (_, i) =>
    join(regions.slice(i * each, (i + 1) * each)),
  );
}

function colour(heat) {
  const [from, to, part] = heat < 0.5 ? ["idle", "mild", heat * 2] : ["mild", "hot", heat * 2 - 1];
  return `color-mix(in oklab, var(--${to}) ${Math.round(part * 100)}%, var(--${from}))`;
}

const figures = (bar) =>
  `${size(bar.bytes)}${bar.regions > 1 ? ` in ${plural(bar.regions, "region")}` : ""} · ` +
  `${rate(bar.reads)} read, ${rate(bar.writes)} written a second`;

function drawBar(table, bar, largest, isFirst) {
  const label = `${range(bar)} · ${bar.fault ?? figures(bar)}`;
  const style = `--size: ${Math.round((100 * bar.bytes) / largest)}%; --heat: ${colour(bar.heat)}`;
  const attributes = { href: regionLink(table, bar), "aria-label": label, style, ...inGroup(isFirst) };
  return el(bar.fault ? "a.faulty" : bar.heat >= HOT ? "a.hot" : "a", attributes, el("i", {}));
}

function drawAxis(bars) {
  const step = Math.ceil(bars.length / AXIS_LABELS);
  const label = (bar, i) =>
    el("span", { style: `flex: ${Math.min(step, bars.length - i)}` }, bound(bar.start, "first row"));
  return el(
    "div.axis",
    { "aria-hidden": true },
    bars.map((bar, i) => i % step === 0 && label(bar, i)),
  );
}

// The figures that matter most need no pointer.
function drawCaption(regions) {
  const busiest = regions.reduce((best, region) => (region.load > best.load ? region : best));
  const shown = regions.find((region) => region.fault) ?? (busiest.load > 0 ? busiest : null);
  if (shown === null) return el("p.caption", {}, live(regions[0].reads === null ? "Measuring the load…" : "Idle"));
  const isTagged = regionTags(shown).some(Boolean);
  return el(
    "p.caption",
    {},
    isTagged ? regionTags(shown) : "Busiest: ",
    el("span.bytes", {}, range(shown)),
    " · ",
    shown.fault ?? live(figures(shown)),
  );
}

// The table's regions, which the server calls its `bars`, must have their rates and their heat.
export function drawRegions({ name, bars: regions }) {
  if (regions.length === 0) return el("p.caption", {}, "No regions.");
  const bars = toBars(regions);
  const largest = peak(bars.map((bar) => bar.bytes)) || 1;
  return el(
    "div.strip",
    {},
    el(
      `div.bars.group.${bars.length > 40 ? "dense" : ""}`,
      { role: "group", "aria-label": `Regions of ${name}` },
      bars.map((bar, i) => drawBar(name, bar, largest, i === 0)),
    ),
    drawAxis(bars),
    drawCaption(regions),
  );
}
