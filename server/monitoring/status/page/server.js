// Asks the server, once or again and again.

const POLL_TIMEOUT_MS = 90e3; // beyond the 60 s after which a gateway gives up on its cluster

// The latest overview, for the views that need to know who the user is. `known` waits for the first.
export const server = { overview: null };
server.known = new Promise((resolve) => (server.onKnown = resolve));

// Fields that are null or undefined are left out. Throws the server's message, with the `status` if it answered.
export async function request(route, fields, signal) {
  const encode = (value) => encodeURIComponent(value).replaceAll("%2F", "/"); // so that the longest keys fit
  const query = Object.entries(fields).flatMap(([name, value]) => (value == null ? [] : `${name}=${encode(value)}`));
  // A relative address would inherit a password in the page's own, and fetch() refuses that.
  const url = `${location.origin}${location.pathname}page/${route}?${query.join("&")}`;
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response;
  throw Object.assign(new Error((await response.text()).trim()), { status: response.status });
}

export const ask = async (route, fields, signal = AbortSignal.timeout(POLL_TIMEOUT_MS)) =>
  (await request(route, fields, signal)).json();

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const visibilityChange = () =>
  new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));

// Until @signal aborts, gives each answer of @load to @show, or its error to @fail. @show returns how long to wait, and
// is told how long the answer took. A hidden tab asks nothing.
export async function poll(signal, { load, show, fail }) {
  while (!signal?.aborted) {
    const started = performance.now();
    const outcome = await load().then(
      (answer) => ({ answer }),
      (error) => ({ error }),
    );
    if (signal?.aborted) return;
    if (outcome.error) fail(outcome.error);
    await sleep(outcome.error ? 1000 : show(outcome.answer, performance.now() - started));
    if (document.hidden) await visibilityChange();
  }
}

// The wait between two lists of so many @regions, which keeps the server's work for them to about 1% of a core.
// A cluster's work can only be told from the time that it took.
export const pace = (regions, tookMs) =>
  Math.max(1000, Math.min(regions, 10e3), server.overview?.isCluster ? Math.min(tookMs * 10, 60e3) : 0);
