// The form's fields for a label's texts, in each of its languages. A key is "low", or "de:low" for a translation.

import { make, part, request } from "./page.js";
import { attempt, venue } from "./venue.js";
import { language, locale, t } from "./words.js";

// Each one's key, its name, and for a text of several lines their number.
const TITLE = [["title", t("Title")]];
const CATALOGUE = [["maker", t("Maker")], ["date", t("Date")], ["material", t("Material")], ["size", t("Size")], ["room", t("Room")], ["number", t("Catalogue number")]];
const TEXTS = [["low", t("Short text"), 1], ["medium", t("Usual text"), 2], ["high", t("Long text"), 3], ["facts", t("Facts, one on each line"), 4]];
const LANGUAGES = "ar bg ca cs cy da de el es fi fr he hi hu id it ja ko nl no pl pt ro ru sv tr uk zh".split(" ");
const NAMES = new Intl.DisplayNames([language], { type: "language" });

export const fields = part("editor").elements;
export const keys = () => [...part("editor").querySelectorAll("[data-text]")].map((field) => field.name);
export const nameOf = (key) => fields[key].dataset.text;

const oneLine = (text) => text.replace(/\s*[\r\n]\s*/g, " ").trim();
const parts = (key) => key.split(":").reverse();

function languageName(code) {
  try {
    return NAMES.of(code);
  } catch {
    return code;
  }
}

function valueIn(label, key) {
  const [own, code] = parts(key);
  return (code ? label?.translations?.[code] : label)?.[own];
}

// The text that the form shows for one key of a label.
export function shown(label, key) {
  const value = valueIn(label, key);
  if (parts(key)[0] === "facts") return (value ?? []).map(oneLine).join("\n");
  return fields[key].tagName === "INPUT" ? oneLine(value ?? "") : (value ?? "").replace(/\r\n?/g, "\n").trim();
}

export function typed(key) {
  const text = fields[key].value.trim();
  return parts(key)[0] === "facts" ? text.split("\n").map(oneLine).filter(Boolean).join("\n") : text;
}

// `old` with what has been retyped. The rest is stored as it was, with any line breaks that the form cannot show.
export function typedLabel(old) {
  const label = structuredClone(old ?? {});
  for (const key of keys().filter((key) => typed(key) !== shown(old, key))) {
    const [own, code] = parts(key);
    const fact = (line) => valueIn(old, key)?.find((one) => oneLine(one) === line) ?? line;
    const target = code ? ((label.translations ??= {})[code] ??= {}) : label;
    target[own] = own === "facts" ? typed(key).split("\n").filter(Boolean).map(fact) : typed(key) || null;
  }
  return label;
}

async function hear(key) {
  if (!typed(key)) throw new Error(t("There is no text to say."));
  if (!venue.canSpeak) throw new Error(t("The robot's speaker is off or lost, so the text cannot be heard."));
  await request("v1/command", { method: "POST", body: JSON.stringify({ say: typed(key) }) });
  return t("The robot is saying it.");
}

function field([own, title, rows], code) {
  const [name, words] = code ? [`${code}:${own}`, t("{title}, in {language}", { title, language: languageName(code) })] : [own, title];
  const control = rows ? make("textarea", { name, rows }) : make("input", { name, autocomplete: "off" });
  control.dataset.text = words;
  control.lang = code ?? "en";
  const label = make("label", {}, words, control);
  if (!rows) return label;
  const which = make("span", { className: "unseen" }, `: ${words}`);
  return make("div", { className: "spoken" }, label, make("button", { type: "button", onclick: () => attempt("", () => hear(name)) }, t("Hear"), which));
}

// Does nothing if the form has that language already.
export function addLanguage(code) {
  if (fields[`${code}:title`]) return;
  const own = [...TITLE, ...TEXTS].map((one) => field(one, code));
  part("translations").append(make("fieldset", {}, make("legend", {}, languageName(code)), ...own));
}

export function dropLanguages() {
  part("translations").replaceChildren();
}

part("texts").append(...[...TITLE, ...TEXTS].map((one) => field(one)));
part("catalogue").append(...CATALOGUE.map((one) => field(one)));
const options = LANGUAGES.map((code) => make("option", { value: code }, languageName(code)));
part("language").append(...options.sort((a, b) => a.text.localeCompare(b.text, locale)));
part("add-language").onclick = () => {
  addLanguage(part("language").value);
  fields[`${part("language").value}:title`].focus();
};
