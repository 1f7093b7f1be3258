// Everything from the daemon goes into the page as text. Events are read with fetch, since
// EventSource cannot send the token.

const EARLIER = 20;
const PICTURE_MS = 200;
const STATUS_MS = 1000;
const RETRY_MS = 1000;
// The server sends something every 5 s.
const SILENCE_MS = 12000;
const BLANK = {
  too_dark: "It is too dark to see.",
  too_bright: "It is too bright to see.",
  blurred: "The picture is too blurred. Hold still, or check the lens.",
  no_detail: "I can't make anything out. The lens may be covered.",
};

const part = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const sentence = (event) => (event.stale ? "Earlier: " : "") + (event.unsure ? "Possibly: " : "") + event.text;
const levels = document.querySelectorAll("[data-level]");

let token = sessionStorage.getItem("token") ?? "";
let shown = null;
let stream = null;

// A live region is read out whenever it is written to.
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function call(path, options = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  return fetch(path, { headers, signal: AbortSignal.timeout(4000), ...options });
}

// `null` leaves no caption standing as the present.
function showCaption(event) {
  if (shown && shown.text !== event?.text) {
    const [item, time, text] = ["li", "time", "span"].map((tag) => document.createElement(tag));
    time.dateTime = shown.frame_time;
    time.textContent = new Date(time.dateTime).toLocaleTimeString();
    text.textContent = sentence({ ...shown, stale: false });
    item.append(time, text);
    part("earlier").prepend(item);
    part("earlier").children[EARLIER]?.remove();
  }
  // An exhibit has no frame time of its own.
  shown = event && { frame_time: new Date().toISOString(), ...event };
  part("caption").textContent = event ? sentence(event) : "";
  write(part("now-title"), "Caption");
}

function onEvent(event) {
  if (["caption", "refined", "exhibit"].includes(event.type)) {
    showCaption(event);
    write(part("note"), "");
  } else if (event.type === "heard") {
    part("note").textContent = `Heard: ${event.text}`;
  } else if (event.type !== "status" || ["stopped", "ready", "listening", "camera_back", "watching", "voice_changed", "noted"].includes(event.state)) {
    part("note").textContent = sentence(event);
  }
  if (event.type === "status") refresh();
}

function showFault(text) {
  write(part("fault"), text);
  if (text && shown) showCaption(null);
  if (text) write(part("note"), "");
}

function showStatus(status) {
  for (const name of ["camera", "microphone", "speaker", "device"]) {
    const value = status?.[name] ?? "unknown";
    write(part(name).lastElementChild, ["ok", "cpu", "cuda"].includes(value) ? value.toUpperCase() : value);
    part(name).className = value === "ok" ? "well" : ["lost", "frozen"].includes(value) ? "bad" : "";
  }
  for (const button of levels) button.setAttribute("aria-pressed", button.dataset.level === status?.detail);
}

async function refresh() {
  try {
    const response = await call("v1/status");
    const isLocked = response.status === 401;
    if (isLocked && part("login").hidden) setTimeout(() => part("token").focus());
    part("login").hidden = !isLocked;
    const status = await response.json();
    showStatus(response.ok ? status : null);
    if (!response.ok) return showFault(isLocked ? (token ? "That token is not right." : "This docent needs its token.") : status.text);
    showFault(status.problem ?? BLANK[status.state] ?? "");

    const before = shown;
    const latest = status.healthy ? await (await call("v1/caption")).json() : {};
    if (shown !== before) return;
    if (!latest.id) return shown && showCaption(null);
    if (latest.id !== shown?.id) showCaption(latest);
    const remarks = [status.stopped && "narration is stopped", latest.stale && "the view has changed since"];
    write(part("now-title"), ["Caption", ...remarks.filter(Boolean)].join(" · "));
  } catch {
    showStatus(null);
    showFault("The connection to docent is lost. Trying again.");
  }
}

async function readEvents() {
  const own = (stream = new AbortController());
  let timer = setTimeout(() => own.abort(), SILENCE_MS);
  const response = await call("v1/events", { signal: own.signal });
  if (!response.ok) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    clearTimeout(timer);
    timer = setTimeout(() => own.abort(), SILENCE_MS);
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) onEvent(JSON.parse(line.slice(6)));
  }
}

async function showPicture() {
  if (document.hidden) return;
  const blob = await call("v1/frame.jpg").then((response) => (response.ok ? response.blob() : null)).catch(() => null);
  const picture = part("picture");
  const old = picture.src;
  if (blob) {
    picture.src = URL.createObjectURL(blob);
    URL.revokeObjectURL(old);
  }
  picture.hidden = !blob;
  part("no-picture").hidden = Boolean(blob);
  if (!blob) await pause(RETRY_MS);
}

// An answer comes down the event stream too, so only a failure is shown from here.
async function send(command) {
  try {
    const response = await call("v1/command", { method: "POST", body: JSON.stringify(command), signal: null });
    if (!response.ok) write(part("note"), (await response.json()).text);
  } catch {
    part("note").textContent = "That did not reach docent.";
  }
  refresh();
}

function useToken(typed) {
  token = typed.trim().replace(/[^!-~]/g, "?");
  sessionStorage.setItem("token", token);
  stream?.abort();
}

async function repeat(work, ms) {
  for (;;) {
    // Any failure shows in the status.
    await work().catch(() => {});
    await pause(ms);
  }
}

for (const button of levels) button.onclick = () => send({ text: `detail ${button.dataset.level}` });
for (const name of ["describe", "stop", "start"]) part(name).onclick = () => send({ text: name });
document.onkeydown = (event) => void (event.key === "Escape" && send({ text: "stop" }));
part("ask").onsubmit = (event) => {
  event.preventDefault();
  send({ text: part("prompt").value });
  part("prompt").select();
};
part("login").onsubmit = async (event) => {
  event.preventDefault();
  useToken(part("token").value);
  await refresh();
  if (part("login").hidden) levels[0].focus();
};

// For a screen with no keyboard: the part after # never leaves the browser.
if (location.hash.startsWith("#token=")) {
  useToken(location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname);
}

repeat(readEvents, RETRY_MS);
repeat(refresh, STATUS_MS);
repeat(showPicture, PICTURE_MS);
