// The form that adds, changes or removes one exhibit.

import { addLanguage, dropLanguages, fields, keys, nameOf, shown, typed, typedLabel } from "./label.js";
import { cause, make, marked, part, request } from "./page.js";
import { attempt, checkTheView, enqueue, isBusy, named, readFindings, readVenue, tell, thumbnail, venue } from "./venue.js";
import { language, t } from "./words.js";

const CONFLICT = 409;
const MAX_PHOTOGRAPH_BYTES = 32 << 20;

let isOpen = false;
// The exhibit in the form as docent last gave it, or null for one that does not exist yet.
let edited = null;
// A second press of Save must not go on to overwrite a conflict that the first has only just shown.
let isSaveAsked = false;
// The box of the picture that the next photograph to be chosen replaces.
let replaced = null;

const pathOf = (name) => `v1/exhibits/${encodeURIComponent(name)}`;
const isChanged = (key) => typed(key) !== shown(edited?.label, key);
const unwanted = () => [...part("pictures").querySelectorAll("input:checked")].map((box) => box.value);
const hasOtherPictures = () => fields.view.checked || fields.photograph.files.length > 0 || unwanted().length > 0;
const hasUnsavedWork = () => isOpen && (keys().some(isChanged) || hasOtherPictures() || (!edited && fields.exhibit.value !== ""));
const mayDiscard = () => !hasUnsavedWork() || confirm(t("What you have typed is not saved. Throw it away?"));

export function showEditor() {
  part("editor").hidden = !(venue.isEditable && isOpen);
}

// `name` is null for a new exhibit. The form changes hands only after a save that is under way, whose verdict then stays.
export function askToOpen(name) {
  const hasWaited = isBusy();
  enqueue(() => {
    if (!mayDiscard()) return;
    if (name && !named(name)) return tell(t("That exhibit is no longer there."), true);
    if (!hasWaited) tell("");
    open(name && named(name));
  });
}

function open(exhibit) {
  part("editor").reset();
  dropLanguages();
  edited = null;
  takeUp(exhibit);
  fields.exhibit.value = exhibit?.exhibit ?? "";
  isOpen = true;
  showEditor();
  fields[exhibit ? "title" : "exhibit"].focus();
  part("editor").scrollIntoView();
}

function close() {
  const buttons = [...part("exhibits").querySelectorAll("button")];
  (buttons.find((button) => button.dataset.exhibit === edited?.exhibit) ?? part("new-exhibit")).focus();
  isOpen = false;
  showEditor();
}

function adopt(exhibit) {
  edited = exhibit;
  fields.exhibit.readOnly = Boolean(exhibit);
  part("remove").hidden = !exhibit;
  part("theirs").hidden = true;
}

// Makes `exhibit` the form's starting point, and shows its texts where nothing has been typed.
function takeUp(exhibit) {
  const retyped = keys().filter(isChanged);
  Object.keys(exhibit?.label.translations ?? {}).forEach(addLanguage);
  for (const key of keys().filter((key) => !retyped.includes(key))) fields[key].value = shown(exhibit?.label, key);
  adopt(exhibit);
  showPictures(exhibit);
  showFindings(exhibit);
}

function showPictures(exhibit) {
  const ticked = unwanted();
  const item = (file) => {
    const box = make("input", { type: "checkbox", value: file, checked: ticked.includes(file) });
    const choose = () => {
      fields.photograph.click();
      replaced = box;
    };
    const replace = make("button", { type: "button", onclick: choose }, t("Replace"), make("span", { className: "unseen" }, ` ${file}`));
    return make("li", {}, thumbnail(exhibit.exhibit, file, t("The picture {file}", { file })), make("label", { className: "choice" }, box, t("Remove {file}", { file })), replace);
  };
  part("pictures").replaceChildren(...(exhibit?.files ?? []).map(item));
}

async function showFindings(exhibit) {
  part("findings").replaceChildren();
  if (!exhibit) return;
  const found = await readFindings(exhibit.exhibit).catch((error) => [{ text: make("span", {}, t("It could not be checked."), " ", cause(error)), lang: language }]);
  if (edited !== exhibit) return;
  part("findings").replaceChildren(...found.map(({ text, fault, lang = "en" }) => make("li", { className: fault ? "bad" : "", lang }, text)));
}

// Mending one exhibit may have mended another that was confused with it.
async function checkTheFaultyAgain() {
  const faulty = [...venue.findings].filter(([, found]) => found.some(({ fault }) => fault));
  for (const [name] of faulty) await readFindings(name).catch(() => venue.findings.delete(name));
  if (faulty.length) venue.redraw();
}

// Nothing can be typed while the form is being stored, since it would look saved and not be.
async function frozen(work) {
  const freeze = (isFrozen) => {
    for (const key of keys()) fields[key].readOnly = isFrozen;
    fields.exhibit.readOnly = isFrozen || Boolean(edited);
    fields.photograph.disabled = fields.view.disabled = part("pictures").inert = part("add-language").disabled = isFrozen;
  };
  freeze(true);
  return work().finally(() => freeze(false));
}

function inBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").pop());
    reader.onerror = () => reject(new Error(t("The photograph cannot be read. Choose it again.")));
    reader.readAsDataURL(file);
  });
}

// One request stores all of the form or none of it. What has been typed stays if it is refused.
async function save() {
  if (!isOpen) return "";
  const name = edited?.exhibit ?? fields.exhibit.value.trim();
  const [file] = fields.photograph.files;
  if (!name || name.startsWith(".")) throw new Error(t("A name cannot be empty, or start with a dot."));
  if (file?.size > MAX_PHOTOGRAPH_BYTES) throw new Error(t("The photograph is over the limit of 32 MB."));
  const body = { revision: edited?.revision, label: typedLabel(edited?.label), view: fields.view.checked, remove: unwanted(), photograph: file && (await inBase64(file)) };
  try {
    await request(pathOf(name), { method: "POST", body: JSON.stringify(body) });
  } catch (error) {
    throw error.status === CONFLICT && edited ? Object.assign(error, { advice: await reconcile() }) : error;
  }
  fields.view.checked = false;
  fields.photograph.value = "";
  showPictures(null);
  // If docent cannot be asked for the new revision, the next save meets a conflict and fetches it then.
  adopt({ exhibit: name, label: body.label, revision: edited?.revision ?? "" });
  const refresh = async () => {
    await readVenue();
    if (named(name)) takeUp(named(name));
    checkTheFaultyAgain();
    return checkTheView(name);
  };
  return [t("Saved."), " ", await refresh().catch(cause)];
}

// Brings another writer's changes into the form, and lists those that differ from what is typed. Returns what to do next.
async function reconcile() {
  await readVenue();
  const theirs = named(edited.exhibit);
  if (!theirs) {
    adopt(null);
    showPictures(null);
    return t("Your text is still here. To make it a new exhibit, add a picture and save again.");
  }
  const clashes = keys().filter((key) => isChanged(key) && ![shown(edited.label, key), typed(key)].includes(shown(theirs.label, key)));
  takeUp(theirs);
  const entry = (key) => [make("dt", {}, t("{field}, as saved elsewhere", { field: nameOf(key) })), make("dd", {}, marked(fields[key].lang, shown(theirs.label, key)) || t("(empty)"))];
  part("theirs").replaceChildren(...clashes.flatMap(entry));
  part("theirs").hidden = !clashes.length;
  return clashes.length ? t("Its version is shown above. Save again to replace that with yours.") : t("The form now has those changes and yours. Save again to keep both.");
}

async function remove() {
  if (!isOpen || !edited) return "";
  const unsaved = hasUnsavedWork() ? ` ${t("What you have typed is not saved.")}` : "";
  if (!confirm(t("Remove {name}? It moves to the venue's .removed folder.", { name: edited.exhibit }) + unsaved)) return "";
  await request(pathOf(edited.exhibit), { method: "DELETE" });
  edited = null;
  close();
  await readVenue();
  checkTheFaultyAgain();
  return t("Removed.");
}

part("remove").onclick = () => attempt(t("Removing."), () => frozen(remove), t("Not removed."));
part("cancel").onclick = () => enqueue(() => mayDiscard() && (tell(""), close()));
// A picture is marked for removal only once its replacement has been chosen.
fields.photograph.onclick = () => void (replaced = null);
fields.photograph.onchange = () => void (replaced && fields.photograph.files.length && (replaced.checked = true));
// "Saved." is not true of what is typed after it.
part("editor").oninput = () => void (!isBusy() && part("verdict").className === "" && tell(""));
part("editor").onsubmit = (event) => {
  event.preventDefault();
  if (isSaveAsked) return;
  isSaveAsked = true;
  attempt(t("Saving."), () => frozen(save).finally(() => (isSaveAsked = false)), t("Not saved."));
};
window.onbeforeunload = (event) => void (hasUnsavedWork() && event.preventDefault());
