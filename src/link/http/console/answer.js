// The questions that are under way, and the last answers, each under its own question.

import { forgetPlaces, showPlaces } from "./found.js";
import { holds, languageOf, make, part, quoted, said, write, writeEvent } from "./page.js";
import { t } from "./words.js";

// The answers that stay beside the last one, when questions overlap.
const ALSO = 3;

// The words of each question that is under way, and their language, oldest first. The key is the request id of one
// that was typed here, and the event's number for one that was spoken.
const waiting = new Map();
// The last answer, and whether another question was under way when it came.
let shown = null;

const heading = (words, lang) => (words ? t("Answer to {question}", { question: quoted(lang, words) }) : t("Answer"));

export const isWaiting = (id) => waiting.has(id);
export const waitingIds = () => [...waiting.keys()];

// The language of a typed question is not known until it is answered.
export function showQuestion(id, words, lang) {
  if (!waiting.size) {
    clearAnswers();
    write(part("question"), heading(words, lang));
  }
  waiting.set(id, { words, lang });
  showWaiting();
}

// `id` is that of the question, if it was shown as one. `isSpoken` if another live region has just had the same text.
export function showAnswer(id, event, isSpoken = false) {
  const asked = waiting.get(id);
  const words = event.question || asked?.words || event.prompt;
  // An error is in English whatever the question was in.
  const lang = asked?.lang ?? (event.type && event.type !== "error" ? languageOf(event) : undefined);
  const isTypedHere = typeof id === "string";
  waiting.delete(id);
  showWaiting();
  if (shown?.isOverlapped) {
    const item = make("li", { event: shown.event }, make("span", {}, make("small", {}, ...part("question").cloneNode(true).childNodes), said(shown.event)));
    part("also").prepend(item);
    part("also").children[ALSO]?.remove();
  } else {
    part("also").replaceChildren();
  }
  shown = { event, isOverlapped: waiting.size > 0 };
  write(part("question"), heading(words, lang));
  Object.assign(part("answer"), { ariaLive: isSpoken ? "off" : "polite", className: event.kind === "read" ? "read" : "" });
  writeEvent(part("answer"), event);
  if (isTypedHere) bringIntoView();
  showPlaces(event).then((isShown) => isShown && (isTypedHere || !document.querySelector("details[open]")) && bringIntoView());
}

// For questions whose answers will not be shown.
export function stopWaiting(ids = waitingIds()) {
  for (const id of ids) waiting.delete(id);
  showWaiting();
  if (!waiting.size && !shown) write(part("question"), heading());
}

// An answer such as "Stopped." goes once it is no longer true.
export function dropOutdatedAnswers(status) {
  for (const item of [...part("also").children]) if (!holds(item.event, status)) item.remove();
  if (shown && !holds(shown.event, status)) clearLastAnswer();
}

export function clearAnswers() {
  part("also").replaceChildren();
  clearLastAnswer();
}

export function bringIntoView() {
  part("reply").scrollIntoView({ block: "nearest" });
}

function clearLastAnswer() {
  shown = null;
  write(part("question"), heading());
  write(part("answer"), "");
  forgetPlaces();
}

function showWaiting() {
  const all = [...waiting.values()].map(({ words, lang }) => quoted(lang, words));
  const inTurn = (first, second) => t("{first}, then {second}", { first, second });
  write(part("waiting"), all.length ? t("Working on {questions}", { questions: all.reduce(inTurn) }) : "");
}
