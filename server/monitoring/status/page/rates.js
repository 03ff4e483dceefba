// Turns the counts of rows read and written into rates.

const WINDOW_MS = 10e3; // long enough to see a light load
const LEAST_MS = 500;

export class Rates {
  samples = [];

  // Gives each item its `reads`, `writes` and `load` in rows a second. One without a past has null, and a load of 0.
  measure(nowMs, items, keyOf) {
    while (this.samples.length > 1 && nowMs - this.samples[0].nowMs > WINDOW_MS) this.samples.shift();
    const earlier = this.samples.filter((sample) => nowMs - sample.nowMs >= LEAST_MS);
    const counts = new Map();
    for (const item of items) {
      const key = keyOf(item);
      const isPast = (old) => old && old.read <= item.read && old.written <= item.written; // or it was reset
      const since = earlier.find((sample) => isPast(sample.counts.get(key)));
      const rate = (name) =>
        since ? (1000 * (item[name] - since.counts.get(key)[name])) / (nowMs - since.nowMs) : null;
      item.reads = rate("read");
      item.writes = rate("written");
      item.load = item.reads + item.writes;
      counts.set(key, { read: item.read, written: item.written });
    }
    this.samples.push({ nowMs, counts });
  }

  // A first sample gives no rates, so the second should follow soon.
  get isReady() {
    return this.samples.at(-1).nowMs - this.samples[0].nowMs >= LEAST_MS;
  }
}

// Until the rates are known, and among idle items, the counts since the start decide.
export const byLoad = (a, b) => b.load - a.load || b.read + b.written - (a.read + a.written);
export const bySize = (a, b) => b.bytes - a.bytes;
