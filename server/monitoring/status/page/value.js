// Tells what a value is, and shows a whole one in a dialog: as text, a number, JSON, hex or an image.
import { asText, escape, fromArray, hex, parse, readable, toArray } from "./bytes.js";
import { byId, el, enable, facts, fill, note, onPress, problem } from "./dom.js";
import { save } from "./download.js";
import { count, date, shorten, size } from "./format.js";
import { request } from "./server.js";

const TEXT_STEP = 128 * 1024; // characters that are laid out at once
const HEX_STEP = 16 * 1024;
const MAX_INDENT = 40;

// Only formats that can hold no script. SVG and HTML are text.
const IMAGES = { png: /^\x89PNG\r\n/, jpeg: /^\xFF\xD8\xFF/, gif: /^GIF8[79]a/, webp: /^RIFF[^]{4}WEBP/ };
const imageType = (bytes) => Object.keys(IMAGES).find((type) => IMAGES[type].test(bytes));

const dataView = (bytes) => new DataView(toArray(bytes).buffer);

// A counter, or an integer of Java's Bytes.toBytes(). A huge one is more likely a double or a hash.
function likelyNumber(bytes) {
  if (![4, 8].includes(bytes.length) || !["\0", "\xFF"].includes(bytes[0])) return null;
  return bytes.length === 8 ? dataView(bytes).getBigInt64(0) : dataView(bytes).getInt32(0);
}

// Returns the `kind` of a cell's value and a short `text` for it, from the first bytes that came with its row.
export function preview(cell) {
  const bytes = atob(cell.bytes);
  const more = bytes.length < cell.size ? "…" : "";
  const [text, number] = [asText(bytes, Boolean(more)), likelyNumber(bytes)];
  if (cell.size === 0) return { kind: "empty", text: "" };
  if (text !== null) return { kind: "text", text: text + more };
  if (imageType(bytes)) return { kind: "image", text: `${imageType(bytes).toUpperCase()} image` };
  if (number !== null) return { kind: "number", text: String(number) };
  return { kind: "bytes", text: escape(bytes.slice(0, 48)) + (cell.size > 48 ? "…" : "") };
}

// ---- The forms of a whole value ----

function isJson(text) {
  try {
    return typeof JSON.parse(text) === "object" && text.trim() !== "null";
  } catch {
    return false;
  }
}

// Works on the tokens, since parsing would round long numbers and drop repeated keys.
function indentJson(text) {
  let depth = 0;
  const line = (change) => `\n${"  ".repeat(Math.min((depth += change), MAX_INDENT))}`;
  let inString = false;
  return text.replace(/\\.|\{\s*\}|\[\s*\]|["{}[\],:]|\s+/g, (token) => {
    if (token === '"') inString = !inString;
    if (inString) return token;
    if (token === "{" || token === "[") return token + line(1);
    if (token === "}" || token === "]") return line(-1) + token;
    return token === "," ? `,${line(0)}` : token === ":" ? ": " : token.trim();
  });
}

function hexDump(bytes) {
  const width = matchMedia("(width < 720px)").matches ? 8 : 16;
  const line = (piece, i) =>
    `${(i * width).toString(16).padStart(6, "0")}  ${[...piece]
      .map(hex)
      .join(" ")
      .padEnd(3 * width)} ${piece.replace(/[^ -~]/g, ".")}`;
  return (bytes.match(new RegExp(`[^]{1,${width}}`, "g")) ?? []).map(line).join("\n");
}

function numbers(bytes) {
  const view = dataView(bytes);
  const long = bytes.length === 8 && view.getBigInt64(0);
  const readings = {
    1: () => [["Byte", view.getInt8(0)]],
    2: () => [["Short", view.getInt16(0)]],
    4: () => [
      ["Int", view.getInt32(0)],
      ["Float", Number(view.getFloat32(0).toPrecision(7))],
    ],
    8: () => [
      ["Long or counter", long],
      ["Double", view.getFloat64(0)],
      date(long) !== String(long) && ["As a time", date(long)],
    ],
  };
  return el("dl.facts", {}, facts(readings[bytes.length]().map((fact) => fact && [fact[0], String(fact[1])])));
}

// The value in the dialog: its `bytes`, `text`, `json` and `imageUrl`, and the `steps` of it that are laid out.
let shown = null;
let loading = null;

// Each returns what to show, and whether there is more of it.
const inSteps = (whole, step, draw) => [draw(whole.slice(0, shown.steps * step)), whole.length > shown.steps * step];
const FORMS = {
  text: ({ bytes, text }) =>
    inSteps(text ?? bytes, TEXT_STEP, (part) => el("pre", {}, text === null ? escape(part) : part)),
  number: ({ bytes }) => [numbers(bytes), false],
  json: ({ json }) => inSteps(json, TEXT_STEP, (part) => el("pre", {}, part)),
  hex: ({ bytes }) => inSteps(bytes, HEX_STEP, (part) => el("pre.hex", {}, hexDump(part))),
  image: ({ imageUrl }) => [el("img", { src: imageUrl, alt: "The value, as an image" }), false],
};

const dialog = byId("value");
const form = byId("value-form");

function draw() {
  const [content, hasMore] = FORMS[form.as.value](shown);
  fill("value-body", shown.bytes ? content : note("The value is empty."));
  byId("value-more").hidden = !hasMore;
}

function showWhole(bytes) {
  const [text, type] = [asText(bytes), imageType(bytes)];
  const json = text !== null && isJson(text) ? indentJson(text) : null;
  const imageUrl = type && URL.createObjectURL(new Blob([toArray(bytes)], { type: `image/${type}` }));
  shown = { bytes, text, json, imageUrl, type, steps: 1 };
  const suits = { text: true, number: [1, 2, 4, 8].includes(bytes.length), json, hex: true, image: type };
  for (const choice of form.as) choice.disabled = !suits[choice.value];
  form.as.value = json ? "json" : text !== null ? "text" : type ? "image" : suits.number ? "number" : "hex";
  enable(byId("value-save"), true);
  draw();
}

async function load(table, key, cell, signal) {
  if (atob(cell.bytes).length === cell.size) return atob(cell.bytes);
  const columns = btoa(parse(`${cell.family}:${cell.qualifier}`));
  const fields = { table, start: btoa(parse(key)), columns, from: cell.timestamp, to: BigInt(cell.timestamp) + 1n };
  return fromArray(new Uint8Array(await (await request("value", fields, signal)).arrayBuffer()));
}

export async function openValue(table, key, cell) {
  loading?.abort();
  URL.revokeObjectURL(shown?.imageUrl);
  const { signal } = (loading = new AbortController());
  fill("value-title", shorten(`${readable(cell.family)}:${readable(cell.qualifier)}`, 1000));
  fill("value-key", readable(key));
  fill("value-about", `${date(cell.timestamp)} · timestamp ${cell.timestamp} · ${count(cell.size)} bytes`);
  fill("value-body", note(`Loading ${size(cell.size)}…`));
  for (const choice of form.as) choice.disabled = true;
  enable(byId("value-save"), false);
  byId("value-more").hidden = true;
  dialog.showModal();
  try {
    showWhole(await load(table, key, cell, signal));
  } catch (error) {
    if (!signal.aborted) fill("value-body", problem(error.message));
  }
}

form.addEventListener("input", () => {
  shown.steps = 1;
  draw();
});
onPress(byId("value-more"), () => {
  shown.steps *= 2;
  draw();
});
onPress(byId("value-save"), () =>
  save(`value.${shown.type ?? (shown.text === null ? "bin" : "txt")}`, [toArray(shown.bytes)]),
);
dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
