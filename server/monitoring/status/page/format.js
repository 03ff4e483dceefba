// Words for numbers, sizes and times.

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const peak = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);

function scaled(number, units) {
  const [factor, unit] = units.findLast(([least]) => number >= least) ?? units[0];
  const value = number / factor;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${unit}`;
}

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"].map((unit, i) => [1024 ** i, unit]);
const TIME_UNITS = [
  [1, "µs"],
  [1e3, "ms"],
  [1e6, "s"],
  [60e6, "min"],
  [3600e6, "h"],
  [86400e6, "d"],
];
const integers = new Intl.NumberFormat("en");

export const count = (number) => integers.format(Math.round(number));
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const size = (bytes) => scaled(bytes, SIZE_UNITS);

// These two take null for what is not known yet. A light load is not rounded to nothing.
export const duration = (us) => (us === null ? "–" : scaled(us, TIME_UNITS));
export const rate = (perSecond) =>
  perSecond === null ? "–" : perSecond < 10 ? String(Number(perSecond.toPrecision(2))) : count(perSecond);

// In local time, to the millisecond. A timestamp that is no date in the years 1970 to 9999 stays a number.
export function date(timestamp) {
  const time = new Date(Number(timestamp));
  if (!(time >= 0 && time.getFullYear() <= 9999)) return String(timestamp);
  return new Date(time - time.getTimezoneOffset() * 60e3).toISOString().replace("T", " ").slice(0, -1);
}

export const dateToSeconds = (ms) => date(ms).slice(0, 19);
export const clock = (ms) => date(ms).slice(11, 19);

export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);
