// The live part of the console. It polls, and holds no connection open: a browser has only six for
// all of its tabs, and Stop must always find one.

import { forgetAlerts, showAlerts } from "./alerts.js";
import { bringIntoView, clearAnswers, dropOutdatedAnswers, isWaiting, showAnswer, showQuestion, stopWaiting, waitingIds } from "./answer.js";
import { showVenue } from "./exhibits.js";
import { forgetHistory } from "./history.js";
import { UNREACHED, call, hasToken, holds, joined, languageOf, make, marked, part, said, useToken, write, writeEvent } from "./page.js";
import { forgetReport } from "./report.js";
import { isEnglish, language, locale, t } from "./words.js";

const EARLIER = 20;
const POLL_MS = 200;
const RETRY_MS = 1000;
// On opening the page, or after a restart, older events are not shown as if they had just happened.
const RECENT_MS = 5000;
const BLANK = {
  too_dark: t("It is too dark to see."),
  too_bright: t("It is too bright to see."),
  blurred: t("The picture is too blurred. Hold still, or check the lens."),
  no_detail: t("I can't make anything out. The lens may be covered."),
};
const STATES = { ok: t("OK"), cpu: "CPU", cuda: "CUDA", off: t("off"), starting: t("starting"), lost: t("lost"), frozen: t("frozen"), unknown: t("unknown") };
const CAPTIONS = ["caption", "refined", "exhibit"];
const ANSWERS = ["answer", "not_seen", "cannot_tell", "help", "alert"];
const [NO_TOKEN, FORBIDDEN] = [401, 403];
// The request ids by which this page knows the answers to its own commands.
const PAGE = `console-${Math.random().toString(36).slice(2)}`;
const PRESSED = `${PAGE}-pressed`;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const labelled = (label, event) => t("{label}: {text}", { label, text: said(event) });
const levels = document.querySelectorAll("[data-level]");

// The daemon's run, and the number of the last of its events that has been shown.
let run = null;
let after = 0;
let shown = null;
let lastPressed = "";
// The event that the note is of.
let noted = {};
let questions = 0;
let isLocked = false;

// `null` leaves no caption standing as the present. Ids start again in each run, so they alone tell nothing.
function showCaption(event) {
  if (event?.id === shown?.id && event?.text === shown?.text && (!event || shown.run === run)) return;
  if (shown && shown.text !== event?.text) {
    const time = make("time", { dateTime: shown.frame_time }, new Date(shown.frame_time).toLocaleTimeString(locale));
    part("earlier").prepend(make("li", {}, time, said({ ...shown, stale: false })));
    part("earlier").children[EARLIER]?.remove();
  }
  // An exhibit has no frame time of its own.
  shown = event && { frame_time: new Date().toISOString(), ...event, run };
  writeEvent(part("caption"), event ?? {});
}

function showNote(event = {}) {
  noted = event;
  part("note").replaceChildren(...(event.text ? labelled(lastPressed, event) : []));
}

// `number` is the event's own, and `before` is the caption that stood before this update.
function onEvent({ number, age_ms, event }, before) {
  const isCaption = CAPTIONS.includes(event.type);
  if (event.request_id === PRESSED) {
    showNote(isCaption ? {} : event);
  } else if (event.type === "heard") {
    showQuestion(number, event.text, languageOf(event));
  } else if (event.type === "spotted") {
    part("sighting").replaceChildren(...labelled(new Date(Date.now() - age_ms).toLocaleTimeString(locale), event));
  } else if (typeof event.request_id === "string" && isWaiting(event.request_id)) {
    showAnswer(event.request_id, event, isCaption && event.text !== before?.text);
  } else {
    // A spoken command has no request id, so it is taken to be answered by the next event without one.
    const heard = event.request_id === undefined ? waitingIds().find(Number.isInteger) : undefined;
    if (ANSWERS.includes(event.type)) showAnswer(heard, event);
    stopWaiting([heard]);
  }
}

function showPart(name, value, isWell, isBad) {
  write(part(name).lastElementChild, value);
  part(name).className = isWell ? "well" : isBad ? "bad" : "";
}

// `null` is a daemon that cannot be reached.
function showStatus(status) {
  for (const name of ["camera", "microphone", "speaker", "recorder", "device"]) {
    const value = status?.[name] ?? "unknown";
    showPart(name, STATES[value] ?? marked("en", value), value === "ok", ["lost", "frozen"].includes(value));
  }
  showPart("narration", status ? (status.stopped ? t("Stopped") : t("On")) : STATES.unknown, status?.stopped === false, status?.stopped);
  part("stop").ariaPressed = Boolean(status?.stopped);
  for (const button of levels) button.ariaPressed = button.dataset.level === status?.detail;
  if (!status) return;
  part("recorder").hidden = part("history").hidden = part("report").hidden = status.recorder === "off";
  showVenue(status);
  if ([...part("watches").children].map((item) => item.textContent).join() !== status.watches.join()) {
    if (!status.watches.length && part("watching").contains(document.activeElement)) part("prompt").focus();
    part("watches").replaceChildren(...status.watches.map((watch) => make("li", { lang: "en" }, watch)));
    part("watching").hidden = !status.watches.length;
    write(part("sighting"), "");
  }
}

function show({ status, caption, fault }) {
  showStatus(status);
  if (write(part("fault"), fault)) showNote();
  showCaption(fault ? null : caption);
  const remarks = [status?.stopped && t("narration is stopped"), shown && caption.stale && t("the view has changed since")];
  write(part("now-title"), [t("Caption"), ...remarks.filter(Boolean)].join(" \u00b7 "));
}

// A page that is refused keeps nothing that the camera saw or that anybody said. A curator's typing is only hidden.
function lock(refusal) {
  const isTokenWanted = refusal === NO_TOKEN;
  const hasJustChanged = part("login").hidden === isTokenWanted;
  const hadFocus = part("login").contains(document.activeElement);
  part("login").hidden = !isTokenWanted;
  isLocked = part("controls").disabled = part("rest").hidden = Boolean(refusal);
  if (hasJustChanged && (isTokenWanted || hadFocus)) (isTokenWanted ? part("token") : levels[0]).focus();
  if (!isLocked) return;
  shown = null;
  for (const name of ["caption", "earlier", "watches", "sighting"]) part(name).replaceChildren();
  part("watching").hidden = true;
  for (const forget of [hidePicture, clearAnswers, stopWaiting, forgetAlerts, forgetHistory, forgetReport]) forget();
}

// Returns whether docent answered.
async function update() {
  const asked = waitingIds();
  const response = await call(`v1/updates?after=${after}`).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (!body) return show({ fault: t("The connection to docent is lost. Trying again.") });
  lock([NO_TOKEN, FORBIDDEN].find((refusal) => refusal === response.status));
  if (response.status === NO_TOKEN) return show({ fault: hasToken() ? t("That token is not right.") : t("This docent needs its token.") });
  if (!response.ok) return show({ fault: said(body) });

  const { status, caption, alerts, events } = body;
  const isAnotherRun = status.run !== run;
  if (isAnotherRun && after > 0) {
    after = 0;
    clearAnswers();
    stopWaiting(asked);
    return update();
  }
  run = status.run;
  showAlerts(alerts, run);
  const [fault, before] = [status.problem ? marked("en", status.problem) : (BLANK[status.state] ?? ""), shown];
  // Several captions may have come since the last update, and each belongs among the earlier ones.
  const told = events.filter(({ event }) => CAPTIONS.includes(event.type));
  if (!fault) for (const { event } of told) showCaption(event);
  show({ status, caption, fault });
  const hasMissedSome = !isAnotherRun && events[0]?.number > after + 1;
  for (const recent of events) {
    if (!isAnotherRun || recent.age_ms < RECENT_MS) onEvent(recent, before);
    after = recent.number;
  }
  if (hasMissedSome) stopWaiting(asked);
  dropOutdatedAnswers(status);
  if (!holds(noted, status)) showNote();
  return true;
}

function hidePicture() {
  URL.revokeObjectURL(part("picture").src);
  part("picture").removeAttribute("src");
  [part("picture").hidden, part("no-picture").hidden] = [true, false];
}

// Returns whether there was one.
async function showPicture() {
  if (document.hidden || isLocked) return false;
  const blob = await call("v1/frame.jpg").then((response) => (response.ok ? response.blob() : null)).catch(() => null);
  if (!blob || isLocked) return hidePicture();
  const picture = part("picture");
  const old = picture.src;
  picture.src = URL.createObjectURL(blob);
  await picture.decode().catch(() => {});
  URL.revokeObjectURL(old);
  [picture.hidden, part("no-picture").hidden] = [isLocked, !isLocked];
  return true;
}

// The answer comes with the updates, so only a failure is shown from here.
async function send(command, showFailure) {
  try {
    const body = JSON.stringify(command);
    const response = await call("v1/command", { method: "POST", headers: { Prefer: "respond-async" }, body });
    if (!response.ok) showFailure(await response.json());
  } catch {
    showFailure({ text: UNREACHED, language });
  }
}

// A button's command is always English, and so has to name the language for its answer.
function press(name, text) {
  if (isLocked) return;
  lastPressed = name;
  showNote();
  send({ text, request_id: PRESSED, ...(isEnglish ? {} : { language }) }, showNote);
}

// For a screen with no keyboard: the part after # never leaves the browser.
function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return;
  // A % that starts no escape is the token's own.
  const decode = (_, hex) => String.fromCharCode(parseInt(hex, 16));
  useToken(location.hash.slice("#token=".length).replace(/%([0-9a-f]{2})/gi, decode));
  history.replaceState(null, "", location.pathname);
}

async function repeat(work) {
  for (;;) await pause((await work().catch(reportError)) ? POLL_MS : RETRY_MS);
}

for (const button of levels) button.onclick = () => press(button.textContent, `detail ${button.dataset.level}`);
for (const button of document.querySelectorAll("[data-command]")) button.onclick = () => press(button.textContent, button.dataset.command);
document.onkeydown = (event) => void (event.key === "Escape" && press(t("Stop"), "stop"));
part("ask").onsubmit = (event) => {
  event.preventDefault();
  const id = `${PAGE}-${++questions}`;
  showQuestion(id, part("prompt").value);
  send({ text: part("prompt").value, request_id: id }, (failure) => isWaiting(id) && showAnswer(id, failure));
  part("prompt").select();
  bringIntoView();
};
part("login").onsubmit = (event) => {
  event.preventDefault();
  useToken(part("token").value);
};
// Whatever is scrolled to must not end up under a banner.
for (const [name, side] of [["banners", "scrollPaddingTop"], ["sighting", "scrollPaddingBottom"]]) {
  new ResizeObserver(() => (document.documentElement.style[side] = `${part(name).offsetHeight + 8}px`)).observe(part(name));
}
window.onhashchange = takeTokenFromAddress;

takeTokenFromAddress();
repeat(update);
repeat(showPicture);
