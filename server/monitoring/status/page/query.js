// A query of the row browser, as an address, as a request and as a shell command.
// A query holds what the user typed: table, key or prefix or start and stop, filter, columns, versions, from, to and
// reversed. On a later page, `after` or `resume` says where that starts.
import { escapeAll, parse, show } from "./bytes.js";
import { server } from "./server.js";

const MAX_TIME = 2n ** 63n - 1n;
const DATE = /^(\d{4})-(\d\d)-(\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

export const rowsLink = (query) => `#/rows?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;

const fieldError = (field, message) => Object.assign(new Error(message), { field });

// Returns milliseconds as text, or undefined for an empty field.
function readTime(query, field) {
  const text = query[field]?.trim();
  if (!text) return undefined;
  if (/^\d+$/.test(text) && BigInt(text) <= MAX_TIME) return String(BigInt(text));
  const [, year, month, day, time = "00:00", zone = ""] = DATE.exec(text) ?? [];
  const ms = Date.parse(`${year}-${month}-${day}T${time}${zone}`);
  if (ms >= 0 && new Date(year, month - 1, day).getDate() === Number(day)) return String(ms);
  throw fieldError(field, "Give a time since 1970, such as 2026-01-05 09:30, or milliseconds.");
}

function readVersions({ versions }) {
  if (!versions?.trim()) return undefined;
  if (/^\s*\d+\s*$/.test(versions) && Number(versions) > 0) return Math.min(Number(versions), 2 ** 31 - 1);
  throw fieldError("versions", "Give a number from 1 up.");
}

// Returns the query's parts as bytes and numbers. Throws an error that names the `field` at fault.
function read(query) {
  const bytes = (text) => (text ? parse(text) : undefined);
  const [from, to] = [readTime(query, "from"), readTime(query, "to")];
  if (from && to && BigInt(to) < BigInt(from)) throw fieldError("to", "This is before the start.");
  const [start, stop] = [bytes(query.start), bytes(query.stop)];
  if (start && stop && (query.reversed ? start < stop : start > stop))
    throw fieldError(
      "stop",
      query.reversed ? "A reversed scan starts at the higher key." : "This is before the start.",
    );
  const columns = (query.columns ?? "")
    .split(",")
    .map((column) => column.trim())
    .filter(Boolean)
    .map(parse);
  const [key, prefix, filter] = [query.key, query.prefix, query.filter?.trim()].map(bytes);
  return { key, prefix, start, stop, filter, columns, from, to, versions: readVersions(query) };
}

const base64 = (bytes) => (bytes === undefined ? undefined : btoa(bytes));

// The fields of a request for rows.
export function requestFields(query) {
  const { key, prefix, start, stop, filter, columns, from, to, versions } = read(query);
  return {
    table: query.table,
    start: base64(key ?? start),
    stop: base64(key ?? stop),
    prefix: base64(prefix),
    filter: base64(filter),
    columns: columns.map(base64).join(",") || undefined,
    reversed: query.reversed ? 1 : undefined,
    after: query.after && btoa(parse(query.after)),
    resume: query.resume && btoa(parse(query.resume)),
    from,
    to,
    versions,
  };
}

// The same query, from another place on: a reply's `next`, or {} for the first page.
export const at = (query, { after, resume }) => ({ ...query, after, resume });

// The same query for the cells of one row, which the server has named.
export const inRow = (query, key) => ({ ...at(query, {}), key, prefix: "", start: "", stop: "", reversed: "" });

// ---- The shell ----

// In Ruby's double quotes, only the backslash, the quote and # have a meaning. show() leaves no control character.
const ruby = (bytes) => `"${show(bytes).replace(/["#]/g, escapeAll)}"`;

// The shell would take the end of such a qualifier for a converter, unless another follows.
const rubyColumn = (column) =>
  ruby(/:.*:(to[A-Z]\w*|c\(.*\)\.\w+)$/s.test(column) ? `${column}:toStringBinary` : column);

const shellWord = (text) => (/^[\w.:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

// A here-document with a quoted end, in which the system's shell expands nothing. No statement is that end.
export function shellCommand(statements) {
  const isTls = location.protocol === "https:";
  const user = /^user (.*)/.exec(server.overview?.principal ?? "")?.[1];
  const address = `${location.hostname}:${location.port || (isTls ? 443 : 80)}`;
  const words = [
    "rowgate",
    "shell",
    "--server",
    address,
    ...(isTls ? ["--tls"] : []),
    ...(user ? ["--user", user] : []),
  ];
  return `${words.map(shellWord).join(" ")} <<'END'\n${statements}\nEND`;
}

// The statement for all pages of the query.
export function shellStatement(query) {
  const { key, prefix, start, stop, filter, columns, from, to, versions } = read(query);
  const options = Object.entries({
    ROWPREFIXFILTER: prefix && ruby(prefix),
    STARTROW: start && ruby(start),
    STOPROW: stop && ruby(stop),
    REVERSED: query.reversed && !key && "true",
    COLUMNS: columns.length > 0 && `[${columns.map(rubyColumn).join(", ")}]`,
    VERSIONS: versions,
    TIMERANGE: (from ?? to) && `[${from ?? 0}, ${to ?? MAX_TIME}]`,
    FILTER: filter && ruby(filter),
  }).flatMap(([name, value]) => (value ? `${name} => ${value}` : []));
  const parts = [ruby(parse(query.table)), key && ruby(key), options.length > 0 && `{${options.join(", ")}}`];
  return `${key ? "get" : "scan"} ${parts.filter(Boolean).join(", ")}`;
}
