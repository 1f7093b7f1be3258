// The report that sums up this robot's history.

import { call, make, part, request, write } from "./page.js";

// The page that can be saved has every row.
const MOST_ROWS = 24;
const COUNTS = [["Presented", "presented"], ["Questions", "questions"], ["Unanswered", "unanswered"]];

let showing = 0;

function query() {
  const days = Number(part("period").value);
  return days ? `?since=${Math.floor(Date.now() / 1000 - days * 86400)}` : "";
}

// Each of `rows` is a list of texts and counts. A count gets a bar, on one scale for the table.
function table(title, headings, rows) {
  if (!rows.length) return "";
  const max = Math.max(1, ...rows.flat().filter(Number.isInteger));
  const cell = (value) => make("td", {}, `${value}`, Number.isInteger(value) ? make("meter", { max, value, ariaHidden: true }) : "");
  const head = make("tr", {}, ...headings.map((heading) => make("th", { scope: "col" }, heading)));
  const caption = rows.length > MOST_ROWS ? `${title}: the first ${MOST_ROWS} of ${rows.length}` : title;
  return make("table", {}, make("caption", {}, caption), head, ...rows.slice(0, MOST_ROWS).map((row) => make("tr", {}, ...row.map(cell))));
}

function counts(title, heading, all, nameOf) {
  const rows = all.map((one) => [nameOf(one), ...COUNTS.map(([, key]) => one[key])]);
  return table(title, [heading, ...COUNTS.map(([name]) => name)], rows.filter((row) => row.slice(1).some(Boolean)));
}

async function show() {
  const own = ++showing;
  write(part("report-note"), "Counting.");
  try {
    const { total, unanswered, works, hours, languages, alerts, notes } = await request(`v1/report${query()}`);
    if (own !== showing) return;
    const summary = `Works presented: ${total.presented}. Questions: ${total.questions}, of which ${total.unanswered} got no answer. Alerts: ${alerts.distress + alerts.staff}.`;
    write(part("report-note"), [summary, ...notes].join(" "));
    part("tables").replaceChildren(
      table("Questions that got no answer", ["Question", "Times", "About"], unanswered.map((one) => [[one.question, ...one.wordings].join(" / "), one.count, one.works.join("; ")])),
      counts("Works", "Work", works, (work) => work.title),
      counts("Hours", "Hour", hours, (hour) => `${hour.name}:00`),
      counts("Languages", "Language", languages, (language) => language.name),
      table("Latest alerts", ["Time", "Reason", "Words"], alerts.latest.map((one) => [new Date(one.time).toLocaleString(), one.reason, one.question])),
    );
  } catch (error) {
    write(part("report-note"), error.message);
  }
}

async function save() {
  const response = await call(`v1/report.html${query()}`, { signal: null }).catch(() => null);
  if (!response?.ok) return write(part("report-note"), "The report could not be saved.");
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
