/** The pages before and after the steps. Every text is set with `textContent`, so none is parsed as HTML. */

import { waitForKey } from "./player.js";

const RETURN_DELAY_MS = 3000;
const page = /** @type {HTMLElement} */ (document.getElementById("page"));
const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));

/** @param {string} tag @param {string} text */
function createElement(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/** @param {string} name @param {...(string | HTMLElement)} parts */
export function showPage(name, ...parts) {
  page.replaceChildren(...parts.map((part) => (typeof part === "string" ? createElement("p", part) : part)));
  page.hidden = parts.length === 0;
  document.body.dataset.page = name;
}

/** Covers the page with `text`, or uncovers it. @param {string} text */
export function setNotice(text) {
  notice.textContent = text;
  notice.hidden = !text;
}

/** Resolves when the participant has agreed. @param {Configuration} configuration */
export async function askConsent({ texts, consent, advance_code }) {
  const article = createElement("article", consent.text);
  const button = createElement("button", texts.agree);
  showPage("consent", article, texts.consent_keys, button);
  const click = new Promise((resolve) => button.addEventListener("click", () => resolve(null)));
  while (await Promise.race([click, waitForKey([advance_code])])) {
    if (article.scrollTop + article.clientHeight >= article.scrollHeight - 2) return;
    article.scrollBy(0, 0.85 * article.clientHeight);
  }
}

/** @param {Configuration} configuration @param {Completion} completion */
export async function showCompletion({ texts, advance_code }, { code, return_url }) {
  const parts = [texts.finished, createElement("code", code)];
  if (!return_url) return showPage("finished", ...parts);
  showPage("finished", ...parts, Object.assign(createElement("a", texts.return), { href: return_url }));
  await waitForKey([advance_code], performance.now(), RETURN_DELAY_MS);
  location.assign(return_url);
}
