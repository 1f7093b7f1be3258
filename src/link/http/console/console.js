// The live part of the console. It polls, and holds no connection open: a browser has only six for
// all of its tabs, and Stop must always find one.

import { showAnswer, showQuestion } from "./answer.js";
import { showVenue } from "./exhibits.js";
import "./history.js";
import { UNREACHED, call, hasToken, make, part, sentence, useToken, write } from "./page.js";

const EARLIER = 20;
const POLL_MS = 200;
const RETRY_MS = 1000;
// On opening the page, or after a restart, older events are not shown as if they had just happened.
const RECENT_MS = 5000;
const BLANK = {
  too_dark: "It is too dark to see.",
  too_bright: "It is too bright to see.",
  blurred: "The picture is too blurred. Hold still, or check the lens.",
  no_detail: "I can't make anything out. The lens may be covered.",
};
const CAPTIONS = ["caption", "refined", "exhibit"];
const ANSWERS = ["answer", "not_seen", "cannot_tell", "help"];
// The request ids by which this page knows the answers to its own commands.
const PAGE = `console-${Math.random().toString(36).slice(2)}`;
const [ASKED, PRESSED] = [`${PAGE}-asked`, `${PAGE}-pressed`];

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const levels = document.querySelectorAll("[data-level]");

// The daemon's run, and the number of the last of its events that has been shown.
let run = null;
let after = 0;
let shown = null;
let lastPressed = "";

// `null` leaves no caption standing as the present. Ids start again in each run, so they alone tell nothing.
function showCaption(event) {
  if (event?.id === shown?.id && event?.text === shown?.text && (!event || shown.run === run)) return;
  if (shown && shown.text !== event?.text) {
    const time = make("time", { dateTime: shown.frame_time }, new Date(shown.frame_time).toLocaleTimeString());
    part("earlier").prepend(make("li", {}, time, make("span", {}, sentence({ ...shown, stale: false }))));
    part("earlier").children[EARLIER]?.remove();
  }
  // An exhibit has no frame time of its own.
  shown = event && { frame_time: new Date().toISOString(), ...event, run };
  part("caption").textContent = event ? sentence(event) : "";
}

function showNote(text) {
  part("note").textContent = text && `${lastPressed}: ${text}`;
}

function onEvent(event, age) {
  const isCaption = CAPTIONS.includes(event.type);
  if (event.request_id === PRESSED) {
    showNote(isCaption ? "" : sentence(event));
  } else if (event.type === "heard") {
    showQuestion(event.text);
  } else if (event.type === "spotted") {
    part("sighting").textContent = `${new Date(Date.now() - age).toLocaleTimeString()}: ${event.text}`;
  } else if (event.request_id === ASKED && isCaption) {
    showAnswer({ prompt: event.prompt, text: "See the caption." });
  } else if (event.request_id === ASKED || ANSWERS.includes(event.type)) {
    showAnswer(event, age);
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
    showPart(name, ["ok", "cpu", "cuda"].includes(value) ? value.toUpperCase() : value, value === "ok", ["lost", "frozen"].includes(value));
  }
  showPart("narration", status ? (status.stopped ? "Stopped" : "On") : "unknown", status?.stopped === false, status?.stopped);
  part("stop").ariaPressed = Boolean(status?.stopped);
  for (const button of levels) button.ariaPressed = button.dataset.level === status?.detail;
  if (!status) return;
  part("recorder").hidden = part("history").hidden = status.recorder === "off";
  showVenue(status.venue);
  if ([...part("watches").children].map((item) => item.textContent).join() !== status.watches.join()) {
    if (!status.watches.length && part("watching").contains(document.activeElement)) part("prompt").focus();
    part("watches").replaceChildren(...status.watches.map((watch) => make("li", {}, watch)));
    part("watching").hidden = !status.watches.length;
    write(part("sighting"), "");
  }
}

function show({ status, caption, fault }) {
  showStatus(status);
  if (part("fault").textContent !== fault) showNote("");
  write(part("fault"), fault);
  showCaption(fault ? null : caption);
  const remarks = [status?.stopped && "narration is stopped", shown && caption.stale && "the view has changed since"];
  write(part("now-title"), ["Caption", ...remarks.filter(Boolean)].join(" \u00b7 "));
}

// Returns whether docent answered.
async function update() {
  const response = await call(`v1/updates?after=${after}`).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (!body) return show({ fault: "The connection to docent is lost. Trying again." });
  const isLocked = response.status === 401;
  const hasJustChanged = part("login").hidden === isLocked;
  const hadFocus = part("login").contains(document.activeElement);
  part("login").hidden = !isLocked;
  if (hasJustChanged && (isLocked || hadFocus)) (isLocked ? part("token") : levels[0]).focus();
  if (isLocked) return show({ fault: hasToken() ? "That token is not right." : "This docent needs its token." });
  if (!response.ok) return show({ fault: body.text });

  const { status, caption, events } = body;
  const isAnotherRun = status.run !== run;
  if (isAnotherRun && after > 0) {
    after = 0;
    showQuestion("");
    return update();
  }
  run = status.run;
  const fault = status.problem ?? BLANK[status.state] ?? "";
  // Several captions may have come since the last update, and each belongs among the earlier ones.
  const told = events.filter(({ event }) => CAPTIONS.includes(event.type));
  if (!fault) for (const { event } of told) showCaption(event);
  show({ status, caption, fault });
  for (const { number, age_ms, event } of events) {
    if (!isAnotherRun || age_ms < RECENT_MS) onEvent(event, age_ms);
    after = number;
  }
  return true;
}

// Returns whether there was one.
async function showPicture() {
  if (document.hidden) return false;
  const blob = await call("v1/frame.jpg").then((response) => (response.ok ? response.blob() : null)).catch(() => null);
  const picture = part("picture");
  const old = picture.src;
  if (blob) {
    picture.src = URL.createObjectURL(blob);
    await picture.decode().catch(() => {});
    URL.revokeObjectURL(old);
  }
  picture.hidden = !blob;
  part("no-picture").hidden = Boolean(blob);
  return Boolean(blob);
}

// The answer comes with the updates, so only a failure is shown from here.
async function send(text, request_id, showFailure) {
  try {
    const body = JSON.stringify({ text, request_id });
    const response = await call("v1/command", { method: "POST", headers: { Prefer: "respond-async" }, body });
    if (!response.ok) showFailure((await response.json()).text);
  } catch {
    showFailure(UNREACHED);
  }
}

function press(name, command) {
  lastPressed = name;
  showNote("");
  send(command, PRESSED, showNote);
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
document.onkeydown = (event) => void (event.key === "Escape" && press("Stop", "stop"));
part("ask").onsubmit = (event) => {
  event.preventDefault();
  showQuestion(part("prompt").value);
  send(part("prompt").value, ASKED, (text) => showAnswer({ text }));
  part("prompt").select();
  part("reply").scrollIntoView({ block: "nearest" });
};
part("login").onsubmit = (event) => {
  event.preventDefault();
  useToken(part("token").value);
};
window.onhashchange = takeTokenFromAddress;

takeTokenFromAddress();
repeat(update);
repeat(showPicture);
