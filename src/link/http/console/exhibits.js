// The curator's list of exhibits, and the form that changes one.

import { make, part, request, write } from "./page.js";

const TEXTS = ["title", "low", "medium", "high"];
const SIDES = { left: "on the left", ahead: "ahead", right: "on the right" };
const fields = part("editor").elements;

let isEditable = false;
let exhibits = [];
// The one in the form, or null for one that does not exist yet.
let edited = null;
let isBusy = false;

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const pathOf = (name) => `v1/exhibits/${encodeURIComponent(name)}`;

export function showVenue(venue) {
  part("venue").hidden = venue === "off";
  const was = isEditable;
  isEditable = venue === "editable";
  part("read-only").hidden = isEditable;
  part("new-exhibit").hidden = !isEditable;
  if (!isEditable) part("editor").hidden = true;
  if (was !== isEditable && part("venue").open) attempt("", list);
}

async function list() {
  const venue = await request("v1/exhibits");
  exhibits = venue.exhibits;
  const item = (exhibit) => {
    const counts = `${counted(exhibit.pictures, "picture")}, ${counted(exhibit.label.facts?.length ?? 0, "fact")}`;
    const button = make("button", { type: "button", ariaLabel: `Edit ${exhibit.title}`, hidden: !isEditable, onclick: () => open(exhibit) }, "Edit");
    return make("li", {}, make("span", {}, exhibit.title, make("small", {}, counts)), button);
  };
  part("exhibits").replaceChildren(...exhibits.map(item));
  part("venue-faults").replaceChildren(...venue.faults.map((fault) => make("li", {}, fault)));
  return exhibits.length ? "" : "There are no exhibits yet.";
}

function open(exhibit) {
  part("editor").reset();
  adopt(exhibit);
  for (const name of TEXTS) fields[name].value = exhibit?.label[name] ?? "";
  fields.facts.value = (exhibit?.label.facts ?? []).map((fact) => fact.replace(/\s*\n\s*/g, " ")).join("\n");
  part("editor").hidden = false;
  fields[exhibit ? "title" : "exhibit"].focus();
}

function adopt(exhibit) {
  edited = exhibit;
  fields.exhibit.value = exhibit?.exhibit ?? "";
  fields.exhibit.readOnly = Boolean(exhibit);
  part("remove").hidden = !exhibit;
}

// What has been typed stays in the form if any step is refused.
async function save() {
  const name = edited?.exhibit ?? fields.exhibit.value.trim();
  const [photograph] = fields.photograph.files;
  if (!edited) {
    await list();
    if (name.startsWith(".")) return "A name cannot start with a dot.";
    if (exhibits.some((other) => other.exhibit.toLowerCase() === name.toLowerCase())) return "An exhibit has that name already.";
    if (!photograph && !fields.view.checked) return "A new exhibit needs a photograph, or the present view.";
  }
  const add = async (kind, body) => {
    await request(`${pathOf(name)}/${kind}`, { method: "POST", body });
    adopt(edited ?? { exhibit: name, label: {} });
  };
  if (fields.view.checked) await add("views");
  fields.view.checked = false;
  if (photograph) await add("photographs", photograph);
  fields.photograph.value = "";
  const label = Object.fromEntries(TEXTS.map((key) => [key, fields[key].value.trim() || null]));
  const facts = fields.facts.value.split("\n").map((fact) => fact.trim()).filter(Boolean);
  await request(pathOf(name), { method: "PUT", body: JSON.stringify({ ...label, facts, solid: edited.label.solid }) });
  await list();
  return `Saved. ${await check(name).catch((error) => error.message)}`;
}

async function remove() {
  if (!confirm(`Remove ${edited.exhibit}? It moves to the venue's .removed folder.`)) return "";
  await request(pathOf(edited.exhibit), { method: "DELETE" });
  part("editor").hidden = true;
  part("new-exhibit").focus();
  await list();
  return "Removed.";
}

// `wanted` is the name of the exhibit that the curator hopes is among them.
async function check(wanted) {
  const found = await request("v1/in-view");
  const named = found.map((seen) => `${seen.title}, ${SIDES[seen.side]}`).join("; ");
  const isMissed = wanted && !found.some((seen) => seen.exhibit === wanted);
  const missed = isMissed ? "This exhibit is not recognised in the present view. If it is there, add a closer, sharper picture." : "";
  return named ? `Recognised: ${named}. ${missed}` : missed || "No exhibit is recognised in the present view.";
}

// One at a time. `work` returns what to tell the curator.
async function attempt(meanwhile, work) {
  if (isBusy) return;
  isBusy = true;
  write(part("verdict"), meanwhile);
  write(part("verdict"), await work().catch((error) => error.message));
  if (meanwhile) part("verdict").scrollIntoView({ block: "nearest" });
  isBusy = false;
}

part("venue").ontoggle = () => part("venue").open && attempt("", list);
part("new-exhibit").onclick = () => open(null);
part("check").onclick = () => attempt("Checking.", () => check());
part("remove").onclick = () => attempt("Removing.", remove);
part("editor").onsubmit = (event) => {
  event.preventDefault();
  attempt("Saving.", save);
};
