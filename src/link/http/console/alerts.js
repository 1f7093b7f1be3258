// Calls for a person. Each stays until somebody acknowledges it, here or on another page.

import { UNREACHED, call, languageOf, make, part, quoted } from "./page.js";
import { locale, t } from "./words.js";

const REASONS = { distress: t("Somebody needs help"), staff: t("Somebody asks for staff") };
const NOT_FOUND = 404;

// By each alert's id: its row, and the daemon's run that raised it.
const rows = new Map();
// An update that was already on its way must not bring these back.
const acknowledged = new Set();

// A restart forgets the alerts that are on the page, but does not acknowledge them.
export function showAlerts(alerts, run) {
  const isOpen = (id) => alerts.some((alert) => alert.id === id);
  for (const id of acknowledged) if (!isOpen(id)) acknowledged.delete(id);
  for (const alert of alerts.filter(({ id }) => !rows.has(id) && !acknowledged.has(id))) {
    rows.set(alert.id, { row: rowOf(alert), run });
    part("alerts").prepend(rows.get(alert.id).row);
    part("alerts").scrollTop = 0;
  }
  for (const [id, shown] of rows) if (shown.run === run && !isOpen(id)) remove(id);
  count();
}

export function forgetAlerts() {
  for (const id of rows.keys()) remove(id);
}

function rowOf({ id, time, event }) {
  const when = make("time", { dateTime: time }, new Date(time).toLocaleTimeString(locale));
  const words = event.question ? [quoted(languageOf(event), event.question), " "] : "";
  const about = make("p", { id: `alert-${id}` }, make("strong", {}, REASONS[event.reason] ?? REASONS.distress), " ", words, when);
  about.setAttribute("role", "alert");
  // The second click of a double click lands on the next alert, which has moved up.
  const button = make("button", { type: "button", onclick: (click) => void (click.detail < 2 && acknowledge(id, failure)) }, t("Acknowledge"));
  button.setAttribute("aria-describedby", about.id);
  const failure = make("small");
  failure.setAttribute("role", "status");
  return make("div", {}, about, button, failure);
}

async function acknowledge(id, failure) {
  failure.textContent = "";
  const response = await call(`v1/alerts/${encodeURIComponent(id)}`, { method: "DELETE" }).catch(() => null);
  if (!response?.ok && response?.status !== NOT_FOUND) return void (failure.textContent = UNREACHED);
  acknowledged.add(id);
  remove(id);
}

// The focus never goes to another alert's button, where a second press would acknowledge it unread.
function remove(id) {
  const row = rows.get(id)?.row;
  const hadFocus = row?.contains(document.activeElement);
  rows.delete(id);
  row?.remove();
  count();
  if (hadFocus) part(rows.size ? "alerts" : "live").focus({ preventScroll: true });
}

// The title shows on a tab that is in the background.
function count() {
  const title = rows.size ? `(${rows.size}) ${t("Alert")} \u00b7 docent` : "docent";
  if (document.title !== title) document.title = title;
}
