// Keys and values as text. "Bytes" are a string with one character for each byte, as atob() gives.

const PIECE = 8192; // fewer than a call can take as arguments

export function fromArray(array) {
  let bytes = "";
  for (let i = 0; i < array.length; i += PIECE) bytes += String.fromCharCode(...array.subarray(i, i + PIECE));
  return bytes;
}

export function toArray(bytes) {
  const array = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) array[i] = bytes.charCodeAt(i);
  return array;
}

const utf8 = (text) => fromArray(new TextEncoder().encode(text));
export const hex = (byte) => byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0");
export const escapeAll = (text) => utf8(text).replace(/[^]/g, (byte) => `\\x${hex(byte)}`);

// As HBase prints bytes.
export const escape = (bytes) => bytes.replace(/[^ -~]|\\/g, (byte) => `\\x${hex(byte)}`);

// Reads what a user types and what the server sends: UTF-8, with \xNN for any byte.
export const parse = (text) =>
  utf8(text).replace(/\\x([0-9a-f]{2})/gi, (_, digits) => String.fromCharCode(parseInt(digits, 16)));

// Returns null unless the bytes are UTF-8 without control characters. If @isCut, they may end inside a character.
export function asText(bytes, isCut = false) {
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(toArray(bytes), { stream: isCut });
    return /(?![\t\n\r])\p{Cc}/u.test(text) ? null : text;
  } catch {
    return null;
  }
}

// One line that parse() turns back into the same bytes: text in any script, but nothing that cannot be seen.
export function show(bytes) {
  const text = asText(bytes)?.replace(/(?! )[\p{C}\p{Z}\\]/gu, escapeAll) ?? escape(bytes);
  return text.replace(/^ | $/g, escapeAll);
}

// The same for a key that the server has escaped.
export const readable = (escaped) => show(parse(escaped));
