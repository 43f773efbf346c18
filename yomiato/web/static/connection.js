/** Requests, which are repeated until the server answers. */

const REQUEST_TIMEOUT_MS = 30_000;
const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;
const SLOW_REQUEST_MS = 2000;

/** The server's final refusal. Its `message` is the name of a text. */
export class RefusalError extends Error {}

/**
 * Fetches the JSON at `path`, with a POST of `body` if it is given. `onWaiting` is told when a delay begins and ends.
 * @param {string} path @param {object | undefined} body @param {(isWaiting: boolean) => void} onWaiting
 */
export async function fetchJson(path, body, onWaiting) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const timer = setTimeout(onWaiting, SLOW_REQUEST_MS, true);
  try {
    for (let delayMs = FIRST_RETRY_MS; ; delayMs = Math.min(2 * delayMs, MAX_RETRY_MS)) {
      try {
        const response = await fetch(path, { ...(body && post), signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
        const reply = await response.json();
        if (response.ok) return reply;
        const isTransient = response.status >= 500 || [408, 429].includes(response.status);
        if (reply.refusal && !isTransient) throw new RefusalError(reply.refusal);
      } catch (error) {
        // Any other error is the network's, or a proxy's page in place of the reply.
        if (error instanceof RefusalError) throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, delayMs * (0.5 + Math.random())));
    }
  } finally {
    clearTimeout(timer);
    onWaiting(false);
  }
}
