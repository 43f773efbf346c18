/** Presents one step. No request, storage access or decoding falls between its frames. */

const MIN_RATE_INTERVAL_MS = 200;

/** Resolves in the next animation frame, before it is painted. @returns {Promise<number>} */
export function waitForAnimationFrame() {
  return new Promise(requestAnimationFrame);
}

/**
 * Resolves with the first press of one of `codes` since `sinceMs`, or with null after `timeoutMs`.
 *
 * `code` is independent of an input method, and `timeStamp` of the delay before the handler runs.
 * @param {string[]} codes @param {number} sinceMs
 * @returns {Promise<KeyboardEvent | null>}
 */
export function waitForKey(codes, sinceMs = performance.now(), timeoutMs = Infinity) {
  return new Promise((resolve) => {
    const deadlineMs = sinceMs + timeoutMs;
    const timer = Number.isFinite(timeoutMs) ? setTimeout(finish, deadlineMs - performance.now(), null) : 0;
    /** @param {KeyboardEvent | null} event */
    function finish(event) {
      clearTimeout(timer);
      removeEventListener("keydown", onKeyDown);
      resolve(event);
    }
    /** @param {KeyboardEvent} event */
    function onKeyDown(event) {
      if (!codes.includes(event.code) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (!event.repeat && event.timeStamp >= sinceMs) finish(event.timeStamp <= deadlineMs ? event : null);
    }
    addEventListener("keydown", onKeyDown);
  });
}

/** Records the focus, the window's size and the frame rate, from its construction until `stop`. */
export class ConditionMonitor {
  #controller = new AbortController();
  #startMs = performance.now();
  #frameCount = 0;
  #conditions = {
    focus_lost: false,
    window_too_small: false,
    window_width_px: innerWidth,
    window_height_px: innerHeight,
    font_px: Infinity,
  };

  /** @param {import("./display.js").Display} display */
  constructor(display) {
    const conditions = this.#conditions;
    const { signal } = this.#controller;
    const onFocusLost = () => {
      conditions.focus_lost = true;
    };
    addEventListener("blur", onFocusLost, { signal });
    document.addEventListener("visibilitychange", onFocusLost, { signal });
    conditions.focus_lost = !document.hasFocus();
    const sample = () => {
      if (signal.aborted) return;
      conditions.window_too_small ||= display.isTooSmall();
      conditions.window_width_px = Math.min(conditions.window_width_px, innerWidth);
      conditions.window_height_px = Math.min(conditions.window_height_px, innerHeight);
      conditions.font_px = Math.min(conditions.font_px, display.fontPx);
      requestAnimationFrame(() => {
        this.#frameCount += 1;
        sample();
      });
    };
    sample();
  }

  stop() {
    this.#controller.abort();
    const durationMs = performance.now() - this.#startMs;
    const rateHz = Math.round((10_000 * this.#frameCount) / durationMs) / 10;
    return { ...this.#conditions, frame_hz: durationMs < MIN_RATE_INTERVAL_MS ? null : rateHz };
  }
}

/**
 * Presents the frames of `step`, and returns the fields of its result. `onOnset` runs as the stimulus is drawn.
 * @param {Step} step @param {import("./display.js").Display} display @param {() => void} onOnset
 */
export async function presentStep(step, display, onOnset) {
  /** @type {{flip_ms: number[], key_ms: (number | null)[], keys: (string | null)[]}} */
  const result = { flip_ms: [], key_ms: [], keys: [] };
  let index = 0;
  let deadlineMs = Infinity;
  let monitor;
  const redraw = () => display.drawFrame(step, step.frames[index]);
  addEventListener("resize", redraw);
  while (index >= 0) {
    const frame = step.frames[index];
    await waitForAnimationFrame();
    redraw();
    // The frame's own timestamp precedes the drawing by as long as the main thread was busy.
    const flipMs = Math.max(performance.now(), result.key_ms.at(-1) ?? 0);
    if (!monitor && index === step.onset_index) {
      onOnset();
      monitor = new ConditionMonitor(display);
      deadlineMs = flipMs + (step.timeout_ms ?? Infinity);
    }
    document.body.dataset.frame = `${step.id} ${result.keys.length}`;
    const timeoutMs = Math.min(frame.timeout_ms ?? Infinity, deadlineMs - flipMs);
    const event = await waitForKey(Object.keys(frame.keys), flipMs, timeoutMs);
    const [key, nextIndex] = event ? frame.keys[event.code] : [null, frame.timeout_index];
    result.flip_ms.push(flipMs);
    result.key_ms.push(event ? event.timeStamp : null);
    result.keys.push(key);
    index = nextIndex;
  }
  removeEventListener("resize", redraw);
  display.clear();
  return { step: step.id, ...result, conditions: monitor?.stop() };
}
