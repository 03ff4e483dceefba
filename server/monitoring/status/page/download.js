// Saves a value, or all rows of a query, as a file.
import { asText, escapeAll, parse, show } from "./bytes.js";
import { el } from "./dom.js";
import { size } from "./format.js";
import { at, inRow, requestFields } from "./query.js";
import { ask } from "./server.js";

const MAX_BYTES = 256 * 1024 ** 2; // the file is put together in the browser's memory
const LARGE_PAGES = { rows: 1000, cells: 10000, whole: 1 };

// The file has no type that a browser would render.
export function save(name, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60e3);
}

const columnOf = (cell) => parse(`${cell.family}:${cell.qualifier}`);

// As `rowgate export` writes bytes.
const json = (bytes) => JSON.stringify(asText(bytes) ?? { base64: btoa(bytes) });

function jsonLine(key, cells) {
  const cell = (one) =>
    `{"column":${json(columnOf(one))},"timestamp":${one.timestamp},"value":${json(atob(one.bytes))}}`;
  return `{"row":${json(key)},"cells":[${cells.map(cell).join(",")}]}\n`;
}

// A spreadsheet would run what starts like a formula, so that first character is escaped too.
function csvField(bytes) {
  const text = show(bytes).replace(/^(?![+-]?\d+(\.\d+)?$)[=+@-]/, escapeAll);
  return `"${text.replaceAll('"', '""')}"`;
}

const csvLines = (key, cells) =>
  cells
    .map((cell) => `${csvField(key)},${csvField(columnOf(cell))},${cell.timestamp},${csvField(atob(cell.bytes))}\r\n`)
    .join("");

const FORMATS = {
  jsonl: { head: "", lines: jsonLine },
  csv: { head: "row,column,timestamp,value\r\n", lines: csvLines },
};

// Yields each row of the query, and a wide one in several pieces.
async function* pieces(query, signal) {
  for (let next = {}; next !== null;) {
    const page = await ask("rows", { ...requestFields(at(query, next)), ...LARGE_PAGES }, signal);
    for (const row of page.rows) {
      for (let piece = row, skip = 0; piece;) {
        yield piece;
        skip += piece.cells.length;
        if (!piece.hasMore) break;
        [piece] = (await ask("rows", { ...requestFields(inRow(query, row.key)), ...LARGE_PAGES, skip }, signal)).rows;
      }
    }
    next = page.next;
  }
}

// Tells @onProgress the bytes so far. Saves nothing unless it has all rows.
export async function download(query, extension, signal, onProgress) {
  const parts = [FORMATS[extension].head];
  let bytes = 0;
  for await (const { key, cells } of pieces(query, signal)) {
    parts.push(FORMATS[extension].lines(parse(key), cells));
    bytes += parts.at(-1).length;
    if (bytes > MAX_BYTES)
      throw new Error(`The rows take over ${size(MAX_BYTES)}. Ask for fewer, or use rowgate export.`);
    onProgress(bytes);
  }
  save(`${query.table.replace(":", "_")}.${extension}`, parts);
}
