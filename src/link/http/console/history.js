// The recorded history, a page at a time.

import { call, cause, joined, languageOf, make, part, quoted, request, said, write } from "./page.js";
import { locale, t } from "./words.js";

// The numbers of the first and the last entry on the page.
let [oldest, newest] = [null, null];
let showing = 0;

// `none` is what to say if there is no such entry.
async function show(query = "", none = t("Nothing has been recorded.")) {
  const own = ++showing;
  try {
    const entries = await request(`v1/history?reloads=0&${query}`);
    if (own !== showing) return;
    if (!entries.length) return write(part("history-note"), none);
    [oldest, newest] = [entries.at(-1).entry, entries[0].entry];
    write(part("history-note"), t("Entries {first} to {last}.", { first: `${newest}`, last: `${oldest}` }));
    const items = entries.map(item);
    replaceEntries(items);
    // One at a time, so that the browser's connections stay free for Stop.
    for (const [at, entry] of entries.entries()) {
      if (entry.has_picture && own === showing) await addPicture(items[at], entry);
    }
  } catch (error) {
    write(part("history-note"), cause(error));
  }
}

export function forgetHistory() {
  showing += 1;
  part("history").open = false;
  replaceEntries([]);
}

function replaceEntries(items) {
  for (const picture of part("entries").querySelectorAll("img")) URL.revokeObjectURL(picture.src);
  part("entries").replaceChildren(...items);
}

function item(entry) {
  const asked = entry.question || entry.prompt;
  const text = make("span", {}, joined(" ", [asked && quoted(languageOf(entry), asked), entry.type === "heard" && t("Heard:"), said(entry)]));
  if (entry.has_picture) text.append(make("small", { lang: "en" }, `docent replay --entry ${entry.entry}`));
  return make("li", {}, make("time", { dateTime: entry.time }, new Date(entry.time).toLocaleString(locale)), text);
}

async function addPicture(to, entry) {
  const response = await call(`v1/history/${entry.entry}/frame.png`, { signal: null });
  if (!response.ok) return;
  const src = URL.createObjectURL(await response.blob());
  to.append(make("img", { src, alt: t("The frame of entry {entry}", { entry: `${entry.entry}` }) }));
}

part("history").ontoggle = () => part("history").open && show();
part("newest").onclick = () => show();
part("newer").onclick = () => (newest ? show(`after=${newest}`, t("There is nothing newer.")) : show());
part("older").onclick = () => (oldest ? show(`before=${oldest}`, t("There is nothing older.")) : show());
part("jump").onsubmit = (event) => {
  event.preventDefault();
  show(`since=${Math.max(0, Math.floor(new Date(part("time").value) / 1000))}`, t("Nothing has been recorded since then."));
};
