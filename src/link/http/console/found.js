// The frame that was searched for an answer, with what was found marked on it.

import { call, part } from "./page.js";
import { t } from "./words.js";

const THIRDS = { left: [0, 0, 1 / 3, 1], ahead: [1 / 3, 0, 2 / 3, 1], right: [2 / 3, 0, 1, 1] };
const SIDES = { left: t("left"), ahead: t("ahead"), right: t("right") };
// A line's width, as a share of the picture's.
const LINE = 0.01;
// A thinner one hides no letters.
const TEXT_LINE = 0.002;

// The answer whose frame is wanted. One that comes for an earlier answer is not shown.
let wanted = null;

export function forgetPlaces() {
  wanted = null;
  Object.assign(part("found"), { hidden: true, width: 0, height: 0 });
}

// Returns whether anything is shown. The live picture never stands in, since the camera has moved on.
export async function showPlaces(event) {
  forgetPlaces();
  const third = event.kind === "where" && Object.hasOwn(THIRDS, event.short) && THIRDS[event.short];
  const boxes = event.things?.map((thing) => thing.box) ?? (third ? [third] : []);
  if (!boxes.length) return false;
  wanted = event;
  const frame = await frameOf(event).catch(() => null);
  if (!frame || wanted !== event) return false;
  const canvas = part("found");
  const [width, height] = ([canvas.width, canvas.height] = [frame.width, frame.height]);
  const pen = canvas.getContext("2d");
  pen.drawImage(frame, 0, 0);
  // Yellow on black shows against any background.
  const line = (event.things?.[0].name === "text" ? TEXT_LINE : LINE) * width;
  for ([pen.strokeStyle, pen.lineWidth] of [["#000", 1.7 * line], ["#ff0", line]]) {
    for (const [left, top, right, bottom] of boxes) {
      pen.strokeRect(left * width, top * height, (right - left) * width, (bottom - top) * height);
    }
  }
  const places = [...new Set(event.things?.map((thing) => `${thing.name}, ${SIDES[thing.side]}`) ?? [SIDES[event.short]])];
  canvas.setAttribute("aria-label", t("Marked on the picture: {places}", { places: places.join("; ") }));
  canvas.hidden = false;
  return true;
}

async function frameOf(answer) {
  const response = await call(`v1/answers/${answer.id}/frame.jpg`);
  return response.ok ? createImageBitmap(await response.blob()) : null;
}
