// What every part of the console uses. Everything from the daemon goes into the page as text.

import { language, t } from "./words.js";

let token = sessionStorage.getItem("token") ?? "";

export const part = (id) => document.getElementById(id);
export const hasToken = () => token !== "";
export const UNREACHED = t("That did not reach docent.");

// These states last, and the others are news.
const FAULTS = ["loading", "too_dark", "too_bright", "no_detail", "blurred", "frozen", "camera_lost"];

// Whether what `event` says of docent's state is still so.
export function holds({ state }, status) {
  if (state === "stopped" || state === "ready") return status.stopped === (state === "stopped");
  return !FAULTS.includes(state) || state === status.state;
}

export function useToken(typed) {
  // A header can hold no other characters, and neither can a token.
  token = typed.trim().replace(/[^!-~]/g, "?");
  sessionStorage.setItem("token", token);
}

// A live region is read out whenever it is written to. Returns whether `children` differ from what was there.
export function write(element, ...children) {
  const wanted = make("div", {}, ...children);
  const isChanged = wanted.innerHTML !== element.innerHTML;
  if (isChanged) element.replaceChildren(...wanted.childNodes);
  return isChanged;
}

// Strings among `children` become text, and lists are flattened.
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity));
  return element;
}

// `text` as being in the language `lang`. With no `lang` it takes that of its surroundings.
export const marked = (lang, text) => (text && lang ? make("span", { lang }, text) : (text ?? ""));
export const joined = (separator, pieces) => pieces.filter(Boolean).flatMap((piece, at) => (at ? [separator, piece] : [piece])).flat(Infinity);
export const quoted = (lang, words) => t("“{words}”", { words: marked(lang, words) });
export const languageOf = (event) => event.language ?? "en";
export const said = (event) => marked(languageOf(event), sentence(event));
// An error that names no language is the console's own.
export const cause = (error) => marked(error.language, error.message);

// The marks of age and doubt are the console's words, whatever the event's language.
function sentence(event) {
  return joined(" ", [event.stale && marked(language, t("Earlier:")), event.unsure && marked(language, t("Possibly:")), event.text]);
}

// It writes even the same words again, so that they are read out again.
export function writeEvent(element, event) {
  element.lang = languageOf(event);
  element.replaceChildren(...sentence(event));
}

export function call(path, { headers, ...options } = {}) {
  const key = token ? { Authorization: `Bearer ${token}` } : {};
  return fetch(path, { headers: { ...key, ...headers }, signal: AbortSignal.timeout(4000), ...options });
}

// The answer's JSON, however long it takes. A refusal is thrown, with the daemon's own sentence, its `language` and its `status`.
export async function request(path, options = {}) {
  const response = await call(path, { signal: null, ...options }).catch(() => null);
  if (!response) throw new Error(UNREACHED);
  const body = await response.json().catch(() => ({ text: t("docent answered {status}.", { status: response.status }), language }));
  if (!response.ok) throw Object.assign(new Error(body.text), { status: response.status, language: languageOf(body) });
  return body;
}
