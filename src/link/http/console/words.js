// The console's own words, in the browser's language. Loading this translates the page's static text.

const ATTRIBUTES = ["aria-label", "placeholder", "title", "alt"];
const ENGLISH = { language: "en", words: {} };
// No control works until the words have come, so they are not waited for long.
const WAIT_MS = 2000;

async function fetchWords() {
  const response = await fetch("words.json", { signal: AbortSignal.timeout(WAIT_MS) });
  const pack = await response.json();
  return response.ok && pack.language && pack.words ? pack : ENGLISH;
}

// A browser that prefers English has nothing to wait for.
const pack = /^en\b/.test(navigator.language) ? ENGLISH : await fetchWords().catch(() => ENGLISH);
const words = new Map(Object.entries(pack.words));

export const { language } = pack;
export const isEnglish = language === "en";
// For Intl. It keeps the browser's region, since the Swiss do not write numbers as the Germans do.
export const locale = isEnglish ? undefined : (navigator.languages.find((tag) => tag.startsWith(`${language}-`)) ?? language);
export const numeral = (number) => (isEnglish ? `${number}` : number.toLocaleString(locale));

// `text` in the console's language, with each {name} filled from `values`. It is a string, or a list for `make` or `write`
// if a value has elements. `text` must be a literal, by which the tests find it.
export function t(text, values = {}) {
  const fill = (name) => (typeof values[name] === "number" ? numeral(values[name]) : (values[name] ?? ""));
  const pieces = (words.get(text) ?? text).split(/\{(\w+)\}/).flatMap((piece, at) => (at % 2 ? fill(piece) : piece));
  return pieces.every((piece) => typeof piece === "string") ? pieces.join("") : pieces;
}

export function counted(count, singular, plural) {
  const isOne = new Intl.PluralRules(language).select(count) === "one";
  return t(isOne ? singular : plural, { count: count.toLocaleString(locale ?? language) });
}

function translatePage() {
  document.documentElement.lang = language;
  for (const element of [...document.body.querySelectorAll("*")].filter(({ translate }) => translate)) {
    for (const name of ATTRIBUTES.filter((name) => element.hasAttribute(name))) element.setAttribute(name, t(element.getAttribute(name)));
    for (const node of [...element.childNodes].filter((node) => node instanceof Text && /\p{L}/u.test(node.data))) {
      const text = node.data.trim();
      if (words.has(text)) node.data = node.data.replace(text, () => t(text));
      else if (element instanceof HTMLOptionElement) element.lang = "en";
      else node.replaceWith(Object.assign(document.createElement("span"), { lang: "en", textContent: node.data }));
    }
  }
}

if (!isEnglish) translatePage();
