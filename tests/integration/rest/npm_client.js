// Uses npm's `hbase` against the server on a given port, and prints what it saw.
const { promisify } = require("util");
const hbase = require("hbase");

const call = (object, method, ...args) => promisify(object[method]).call(object, ...args);

async function main(port, name) {
  const table = hbase({ host: "127.0.0.1", port }).table(name);
  await call(table, "create", "f");
  await call(table.row("a"), "put", "f:name", "Mira");
  await call(table.row(null), "put", [{ key: "b", column: "f:name", $: "Noor" }]);
  const got = await call(table.row("a"), "get", "f");
  const scanned = await call(table, "scan", { filter: { type: "PrefixFilter", value: "b" } });
  await call(table.row("a"), "delete");
  const left = await call(table.row("*"), "get");
  await call(table, "delete");
  const exists = await call(table, "exists");
  const values = (cells) => cells.map((cell) => cell.$);
  console.log(JSON.stringify({ got: values(got), scanned: values(scanned), left: left.map((cell) => cell.key), exists }));
}

main(Number(process.argv[2]), process.argv[3]);
