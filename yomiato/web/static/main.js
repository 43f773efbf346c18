/** The course of a visit: the checks, the consent, each step with its save, and the completion code. */

import { fetchJson, RefusalError } from "./connection.js";
import { Display } from "./display.js";
import { askConsent, setNotice, showCompletion, showPage } from "./pages.js";
import { ConditionMonitor, presentStep, waitForAnimationFrame, waitForKey } from "./player.js";

/** @type {Configuration} */
const configuration = await fetchJson("configuration.json", undefined, () => {});
const { texts } = configuration;
const display = new Display(/** @type {HTMLCanvasElement} */ (document.getElementById("canvas")), configuration);
const pageKey = createRandomKey();

function createRandomKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {string} operation @param {object} body @returns {Promise<Reply>} */
function post(operation, body) {
  return fetchJson(`api/${operation}`, body, (isWaiting) => setNotice(isWaiting ? texts.offline : ""));
}

function parseLink() {
  const parameters = new URLSearchParams(location.search);
  /** @param {string} name */
  const getValue = (name) => (parameters.get(name) ?? "").normalize("NFKC").trim();
  const sources = Object.entries({ link: "link", prolific: "PROLIFIC_PID", id: "id" });
  const [source, name] = sources.find(([, name]) => getValue(name)) ?? [];
  if (!name || getValue(name).length > 64) throw new RefusalError("invalid_link");
  const [study_id, session_id] = ["STUDY_ID", "SESSION_ID"].map((name) =>
    /^[\w-]{1,64}$/.test(getValue(name)) ? getValue(name) : "",
  );
  return { source, value: getValue(name), study_id, session_id };
}

/** The values that outlive a page, for one link: its token, its unsaved result, and how its last page ended. */
class LinkStorage {
  #prefix;

  /** @param {string} name */
  constructor(name) {
    this.#prefix = `yomiato ${location.pathname} ${name} `;
  }

  /** @param {string} key */
  read(key) {
    return JSON.parse(localStorage.getItem(this.#prefix + key) ?? "null");
  }

  /** @param {string} key @param {unknown} value */
  write(key, value) {
    localStorage.setItem(this.#prefix + key, JSON.stringify(value));
  }

  /** The token is stored before the server learns it, so that a lost reply cannot lock the participant out. */
  getToken() {
    try {
      this.write("token", this.read("token") ?? createRandomKey());
      return this.read("token");
    } catch {
      throw new RefusalError("no_storage");
    }
  }
}

async function waitForLargeWindow() {
  while (display.isTooSmall()) {
    setNotice(texts.small_window);
    await new Promise((resolve) => addEventListener("resize", resolve, { once: true }));
  }
  setNotice("");
}

/** Runs the checks of the window and the keys, and returns the window's description. */
async function checkDevices() {
  const monitor = new ConditionMonitor(display);
  for (const [code, text] of configuration.key_checks) {
    showPage(`key ${code}`, text);
    await waitForKey([code]);
  }
  showPage("steps");
  await waitForLargeWindow();
  const { frame_hz, focus_lost } = monitor.stop();
  const refresh_hz = focus_lost ? null : frame_hz;
  return { width_px: innerWidth, height_px: innerHeight, pixel_ratio: devicePixelRatio, refresh_hz };
}

/** @param {LinkStorage} storage @param {object} result */
async function saveResult(storage, result) {
  try {
    storage.write("result", result);
  } catch {
    // Full storage must not prevent the save.
  }
  const reply = await post("result", result);
  storage.write("result", null);
  return reply;
}

/** @returns {Promise<Completion>} */
async function runSession() {
  const link = parseLink();
  const storage = new LinkStorage(`${link.source} ${link.value}`);
  const identity = { ...link, token: storage.getToken() };
  const unsavedResult = storage.read("result");
  if (unsavedResult) await saveResult(storage, unsavedResult).catch(() => storage.write("result", null));
  let reply = await post("check", identity);
  if (reply.completion) return reply.completion;

  if (matchMedia("(pointer: coarse)").matches && !matchMedia("(any-pointer: fine)").matches) {
    showPage("no_keyboard", texts.no_keyboard);
    await waitForKey([configuration.advance_code]);
  }
  await waitForLargeWindow();
  if (!reply.is_registered) await askConsent(configuration);
  const consent = reply.is_registered ? "" : configuration.consent.hash;
  const description = await checkDevices();
  const previous_exit = storage.read("exit");
  reply = await post("start", { identity, page: pageKey, consent, display: description, previous_exit });

  // Without this record, as after a crash, the server assumes that the pending step was seen.
  const exit = { page: pageKey, seen_step: "" };
  addEventListener("pagehide", () => storage.write("exit", exit));
  while (reply.step) {
    const { step, tiles = {} } = reply;
    await waitForLargeWindow();
    await display.loadStep(step, tiles);
    await waitForAnimationFrame();
    const result = await presentStep(step, display, () => {
      exit.seen_step = step.id;
    });
    reply = await saveResult(storage, { token: identity.token, page: pageKey, ...result });
  }
  return /** @type {Completion} */ (reply.completion);
}

document.documentElement.lang = configuration.language;
document.title = texts.title;
document.body.style.setProperty("--colour", configuration.colour);
document.body.style.setProperty("--background", configuration.background);
// A page from the back-forward cache has already recorded its exit.
addEventListener("pageshow", (event) => event.persisted && location.reload());
try {
  await showCompletion(configuration, await runSession());
} catch (error) {
  const name = error instanceof RefusalError ? error.message : "invalid_request";
  showPage(name, texts[name]);
  if (!(error instanceof RefusalError)) throw error;
}
