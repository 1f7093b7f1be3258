// What the list of exhibits and the form share: the exhibits, their pictures and findings, and the verdict.

import { UNREACHED, call, joined, make, marked, part, request, write } from "./page.js";
import { t } from "./words.js";

const UNAVAILABLE = 503;
const SIDES = { left: t("on the left"), ahead: t("ahead"), right: t("on the right") };

// `findings` has those of each exhibit that has been checked, by its name. `redraw` shows the list afresh.
export const venue = { exhibits: [], findings: new Map(), isEditable: false, canSpeak: false, redraw: () => {} };

// The actions that have been asked for, which run one after another, and how many have not ended.
let queue = Promise.resolve();
let unfinished = 0;
let thumbnails = Promise.resolve();

export const named = (name) => venue.exhibits.find((one) => one.exhibit === name) ?? null;
export const isBusy = () => unfinished > 0;

export async function readVenue() {
  const { exhibits, faults } = await request("v1/exhibits");
  venue.exhibits = exhibits;
  part("venue-faults").replaceChildren(...faults.map((fault) => make("li", { lang: "en" }, fault)));
  venue.redraw();
  return exhibits.length ? "" : t("There are no exhibits yet.");
}

export async function readFindings(name) {
  const found = await request(`v1/findings/${encodeURIComponent(name)}`);
  venue.findings.set(name, found);
  return found;
}

// They are fetched one at a time, so that the browser's connections stay free for Stop, and only while they are on the page.
export function thumbnail(name, file, alt) {
  const picture = make("img", { alt, className: "thumbnail" });
  thumbnails = thumbnails.then(async () => {
    if (!picture.isConnected) return;
    const response = await call(`v1/thumbnails/${encodeURIComponent(name)}/${encodeURIComponent(file)}`, { signal: null });
    if (!response.ok) return;
    picture.src = URL.createObjectURL(await response.blob());
    await picture.decode().finally(() => URL.revokeObjectURL(picture.src));
  }).catch(() => {});
  return picture;
}

// `wanted` is the name of the exhibit that the curator hopes is among them.
export async function checkTheView(wanted) {
  const found = await request("v1/in-view");
  const titles = joined("; ", found.map((seen) => [marked("en", seen.title), `, ${SIDES[seen.side]}`]));
  const isMissed = wanted && !found.some((seen) => seen.exhibit === wanted);
  const missed = isMissed ? t("This exhibit is not recognised in the present view. If it is there, add a closer, sharper picture.") : "";
  return found.length ? joined(" ", [t("Recognised: {titles}.", { titles }), missed]) : missed || t("No exhibit is recognised in the present view.");
}

export function tell(text, isFailure = false) {
  write(part("verdict"), text);
  part("verdict").className = isFailure ? "bad" : "";
}

export function enqueue(action) {
  unfinished += 1;
  queue = queue.then(action).catch(reportError).finally(() => (unfinished -= 1));
}

// `work` returns what to tell the curator, or throws it. `failure` then comes before the cause, and the error's `advice` after it.
export function attempt(meanwhile, work, failure = "") {
  const asSentence = (cause) => cause.replace(/^./, (first) => first.toUpperCase()).replace(/[^.]$/, "$&.");
  enqueue(async () => {
    tell(meanwhile);
    // With that status, or with no answer, the change may have been stored all the same.
    const lead = ({ status, message }) => (status === UNAVAILABLE || message === UNREACHED ? "" : failure);
    const explain = (error) => joined(" ", [lead(error), marked(error.language, asSentence(error.message)), error.advice]);
    await work().then(tell, (error) => tell(explain(error), true));
    if (meanwhile || part("verdict").className) part("verdict").scrollIntoView({ block: "nearest" });
  });
}
