// The report that sums up this robot's history.

import { call, cause, joined, make, marked, part, request, write } from "./page.js";
import { locale, numeral, t } from "./words.js";

// The page that can be saved has every row.
const MOST_ROWS = 24;
const COUNTS = [[t("Presented"), "presented"], [t("Questions"), "questions"], [t("Unanswered"), "unanswered"]];
const REASONS = { distress: t("distress"), staff: t("staff") };

let showing = 0;

function query() {
  const days = Number(part("period").value);
  return days ? `?since=${Math.floor(Date.now() / 1000 - days * 86400)}` : "";
}

// Each of `rows` is a list of texts and counts. A count gets a bar, on one scale for the table.
function table(title, headings, rows) {
  if (!rows.length) return "";
  const max = Math.max(1, ...rows.flat().filter(Number.isInteger));
  const cell = (value) => make("td", {}, Number.isInteger(value) ? [numeral(value), make("meter", { max, value, ariaHidden: true })] : value);
  const head = make("tr", {}, ...headings.map((heading) => make("th", { scope: "col" }, heading)));
  const caption = rows.length > MOST_ROWS ? t("{title}: the first {shown} of {count}", { title, shown: MOST_ROWS, count: rows.length }) : title;
  return make("table", {}, make("caption", {}, caption), head, ...rows.slice(0, MOST_ROWS).map((row) => make("tr", {}, ...row.map(cell))));
}

function counts(title, heading, all, nameOf) {
  const rows = all.map((one) => [nameOf(one), ...COUNTS.map(([, key]) => one[key])]);
  return table(title, [heading, ...COUNTS.map(([name]) => name)], rows.filter((row) => row.slice(1).some(Boolean)));
}

async function show() {
  const own = ++showing;
  write(part("report-note"), t("Counting."));
  try {
    const { total, unanswered, works, hours, languages, alerts, notes } = await request(`v1/report${query()}`);
    if (own !== showing) return;
    const summary = t("Works presented: {presented}. Questions: {questions}, of which {unanswered} got no answer. Alerts: {alerts}.", { ...total, alerts: alerts.distress + alerts.staff });
    write(part("report-note"), joined(" ", [summary, marked("en", notes.join(" "))]));
    part("tables").replaceChildren(
      table(t("Questions that got no answer"), [t("Question"), t("Times"), t("About")], unanswered.map((one) => [[one.question, ...one.wordings].join(" / "), one.count, marked("en", one.works.join("; "))])),
      counts(t("Works"), t("Work"), works, (work) => marked("en", work.title)),
      counts(t("Hours"), t("Hour"), hours, (hour) => t("{hour}:00", { hour: hour.name })),
      counts(t("Languages"), t("Language"), languages, (language) => language.name),
      table(t("Latest alerts"), [t("Time"), t("Reason"), t("Words")], alerts.latest.map((one) => [new Date(one.time).toLocaleString(locale), REASONS[one.reason] ?? one.reason, marked(one.language, one.question)])),
    );
  } catch (error) {
    write(part("report-note"), cause(error));
  }
}

async function save() {
  const response = await call(`v1/report.html${query()}`, { signal: null }).catch(() => null);
  if (!response?.ok) return write(part("report-note"), t("The report could not be saved."));
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: "report.html" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function forgetReport() {
  showing += 1;
  part("report").open = false;
  part("tables").replaceChildren();
}

part("report").ontoggle = () => part("report").open && show();
part("period").onchange = show;
part("save-report").onclick = save;
