// The last question and its answer, which stay until the next question.

import { part, sentence, write } from "./page.js";

// The picture of an older answer is no longer the one on the page.
const FRESH_MS = 2000;
const THIRDS = { left: [0, 0, 1 / 3, 1], ahead: [1 / 3, 0, 2 / 3, 1], right: [2 / 3, 0, 1, 1] };

export function showQuestion(words) {
  write(part("question"), words ? `Answer to \u201c${words}\u201d` : "Answer");
  write(part("answer"), "");
  part("answer").className = "";
  part("found").hidden = true;
}

export function showAnswer(event, age = 0) {
  const words = event.question || event.prompt;
  if (words) showQuestion(words);
  part("answer").textContent = sentence(event);
  part("answer").className = event.kind === "read" ? "read" : "";
  part("found").hidden = true;
  if (age < FRESH_MS && !event.stale) showPlaces(event);
}

// On a copy of the picture, since the camera moves on and the boxes would then mislead.
function showPlaces(event) {
  const [picture, canvas] = [part("picture"), part("found")];
  const third = event.kind === "where" && Object.hasOwn(THIRDS, event.short) && THIRDS[event.short];
  const boxes = event.things?.map((thing) => thing.box) ?? (third ? [third] : []);
  if (!boxes.length || picture.hidden || !picture.naturalWidth) return;
  const [width, height] = ([canvas.width, canvas.height] = [picture.naturalWidth, picture.naturalHeight]);
  const pen = canvas.getContext("2d");
  pen.drawImage(picture, 0, 0);
  // Yellow on black shows against any background.
  for ([pen.strokeStyle, pen.lineWidth] of [["#000", 10], ["#ff0", 6]]) {
    for (const [left, top, right, bottom] of boxes) {
      pen.strokeRect(left * width, top * height, (right - left) * width, (bottom - top) * height);
    }
  }
  const places = event.things?.map((thing) => `${thing.name}, ${thing.side}`) ?? [event.short];
  canvas.setAttribute("aria-label", `Marked on the picture: ${places.join("; ")}`);
  canvas.hidden = false;
}
