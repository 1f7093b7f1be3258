// The curator's list of exhibits: searching it, a page of it at a time, and checking them all.

import { askToOpen, showEditor } from "./editor.js";
import { cause, joined, make, marked, part, write } from "./page.js";
import { attempt, checkTheView, readFindings, readVenue, thumbnail, venue } from "./venue.js";
import { counted, t } from "./words.js";

const PAGE = 10;

let first = 0;
// The check of all exhibits that is under way, if one is.
let checking = null;

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const faultsOf = ({ exhibit }) => venue.findings.get(exhibit)?.filter((finding) => finding.fault) ?? [];

function searchable(exhibit) {
  const { number, maker, room, translations } = exhibit.label;
  const titles = Object.values(translations ?? {}).map((label) => label.title);
  return (exhibit.searchable ??= folded([exhibit.exhibit, exhibit.title, number, maker, room, ...titles].join(" ")));
}

// Any whose whole title or number was typed come first, and then those with faults.
function matches() {
  const typed = folded(part("search").value.trim());
  const words = typed.split(/\s+/);
  const isExact = (one) => typed !== "" && [one.title, one.label.number ?? ""].map(folded).includes(typed);
  const rank = (one) => 2 * isExact(one) + (faultsOf(one).length > 0);
  const found = venue.exhibits.filter((one) => words.every((word) => searchable(one).includes(word)));
  return found.map((one) => [rank(one), one]).sort((a, b) => b[0] - a[0]).map(([, one]) => one);
}

function item(exhibit) {
  const { maker, number, room, facts } = exhibit.label;
  const counts = [counted(exhibit.pictures, "{count} picture", "{count} pictures"), counted(facts?.length ?? 0, "{count} fact", "{count} facts")];
  const details = [...[maker, number, room].map((text) => marked("en", text)), counts.join(", ")];
  const isTitleShared = venue.exhibits.some((other) => other !== exhibit && other.title === exhibit.title);
  const title = isTitleShared ? `${exhibit.title} (${exhibit.exhibit})` : exhibit.title;
  const faults = faultsOf(exhibit).map(({ text }) => make("small", { className: "bad", lang: "en" }, text));
  const button = make("button", { type: "button", ariaLabel: t("Edit {title}", { title }), hidden: !venue.isEditable, onclick: () => askToOpen(exhibit.exhibit) }, t("Edit"));
  button.dataset.exhibit = exhibit.exhibit;
  const picture = exhibit.files.length ? thumbnail(exhibit.exhibit, exhibit.files[0], "") : make("div", { className: "thumbnail" });
  return make("li", {}, picture, make("span", {}, marked("en", title), make("small", {}, joined(" \u00b7 ", details)), ...faults), button);
}

function redraw() {
  const found = matches();
  first = Math.max(0, Math.min(first, Math.floor((found.length - 1) / PAGE) * PAGE));
  const shown = found.slice(first, first + PAGE);
  const focused = document.activeElement?.dataset.exhibit;
  part("exhibits").replaceChildren(...shown.map(item));
  [...part("exhibits").querySelectorAll("button")].find((button) => button.dataset.exhibit === focused)?.focus();
  const exhibits = counted(found.length, "{count} exhibit", "{count} exhibits");
  const listed = found.length > PAGE ? t("{first} to {last} of {exhibits}.", { first: first + 1, last: first + shown.length, exhibits }) : `${exhibits}.`;
  write(part("listed"), found.length || !venue.exhibits.length ? listed : t("No exhibit matches."));
  part("pages").hidden = found.length <= PAGE;
}

export function showVenue({ venue: access, speaker }) {
  part("venue").hidden = access === "off";
  const was = venue.isEditable;
  [venue.isEditable, venue.canSpeak] = [access === "editable", speaker === "ok"];
  part("read-only").hidden = venue.isEditable;
  part("new-exhibit").hidden = !venue.isEditable;
  showEditor();
  if (was !== venue.isEditable && part("venue").open) attempt("", readVenue);
}

// It goes an exhibit at a time, so that a large venue shows its first faults at once, and the curator can work meanwhile.
async function checkAll() {
  const own = (checking = checking ? null : {});
  write(part("check-all"), own ? t("Stop checking") : t("Check all exhibits"));
  part("checked").className = "";
  if (!own) return write(part("checked"), t("The check was stopped."));
  const all = venue.exhibits.filter((one) => one.files.length);
  let faulty = 0;
  try {
    for (const [at, exhibit] of all.entries()) {
      if (at % PAGE === 0) write(part("checked"), t("Checking {number} of {count}.", { number: at + 1, count: all.length }));
      const before = faultsOf(exhibit).length;
      await readFindings(exhibit.exhibit);
      if (checking !== own) return;
      faulty += faultsOf(exhibit).length > 0;
      if (before || faultsOf(exhibit).length) redraw();
    }
    part("checked").className = faulty ? "bad" : "";
    const faults = counted(faulty, "Faults in {count} exhibit, which the list shows first.", "Faults in {count} exhibits, which the list shows first.");
    write(part("checked"), faulty ? faults : t("No exhibit has a fault."));
  } catch (error) {
    part("checked").className = "bad";
    write(part("checked"), t("The check did not finish."), " ", cause(error));
  }
  checking = null;
  write(part("check-all"), t("Check all exhibits"));
}

function turn(pages) {
  first += pages * PAGE;
  redraw();
}

venue.redraw = redraw;
part("venue").ontoggle = () => part("venue").open && attempt("", readVenue);
part("search").oninput = () => turn(-Infinity);
part("finder").onsubmit = (event) => {
  event.preventDefault();
  part("exhibits").querySelector("button")?.focus();
};
part("previous-page").onclick = () => turn(-1);
part("next-page").onclick = () => turn(1);
part("new-exhibit").onclick = () => askToOpen(null);
part("check").onclick = () => attempt(t("Checking."), () => checkTheView());
part("check-all").onclick = checkAll;
