// Lay out a passage between its context, and tell where its characters are on the screen.
// The text is never split up for the marks, so it cannot move, and joined scripts stay joined.

import { byId } from "./dom.js";
import { languageOf } from "./words.js";

// In rem. A long passage takes the first size at which all of it is in view.
const SIZES = [1.3125, 1.1875, 1.0625, 0.9375];
const INVISIBLE = "\u200b";

const stage = byId("stage");
const sheet = byId("sheet");
let shown = null;
let boxes = new Map();

export function showPassage(passage) {
  shown = passage;
  const text = forDisplay(passage.text, passage.start);
  byId("before").textContent = text.slice(0, passage.start).replace(/\s+/g, " ");
  byId("text").replaceChildren(new Text(text.slice(passage.start, passage.end)));
  byId("after").replaceChildren(new Text(text.slice(passage.end)));
  byId("before-name").hidden = passage.start === 0;
  byId("context-after").hidden = passage.end === text.length;
  byId("after-again").textContent = text.slice(passage.end);
  stage.lang = languageOf(passage.text);
  stage.scrollTop = 0;
  fit();
}

/** Drop blank lines and show control characters, one unit for one, so that offsets still hold. */
function forDisplay(text, start) {
  // An override of direction could show a name backwards, where no reader would see it.
  const withBreaks = text
    .replace(/[\r\v\f\x85\u2028\u2029]/g, "\n")
    .replace(/[\u202d\u202e]/g, INVISIBLE);
  const tidy = (part) =>
    part
      .replace(/\n\s*\n/g, (blank) => "\n".padStart(blank.length, INVISIBLE))
      .replace(/^\s+/, (space) => INVISIBLE.repeat(space.length))
      .replace(/[^\P{Cc}\n\t]/gu, "\ufffd");
  return tidy(withBreaks.slice(0, start)) + tidy(withBreaks.slice(start));
}

export function fit() {
  boxes = new Map();
  for (const size of SIZES) {
    stage.classList.toggle("crowded", size < SIZES[0]);
    sheet.style.fontSize = `${size}rem`;
    if (hiddenBelow() + stage.scrollTop <= 0) break;
  }
}

function hiddenBelow() {
  return byId("text").getBoundingClientRect().bottom + 4 - stage.getBoundingClientRect().bottom;
}

/** Scroll on if the end of the passage is out of view, and say whether it was. */
export function scrollOn() {
  const before = stage.scrollTop;
  if (hiddenBelow() > 8) stage.scrollTop += Math.min(hiddenBelow() + 24, 0.8 * stage.clientHeight);
  return stage.scrollTop > before;
}

/** The rectangles of a stretch, relative to the sheet: at least one for each line. */
export function boxesOf({ start, end }) {
  const key = `${start}-${end}`;
  if (!boxes.has(key)) {
    const range = new Range();
    range.setStart(...placeOf(start, start >= shown.end));
    range.setEnd(...placeOf(end, end > shown.end));
    const origin = sheet.getBoundingClientRect();
    const moved = (box) => new DOMRect(box.x - origin.x, box.y - origin.y, box.width, box.height);
    const found = Array.from(range.getClientRects(), moved).filter((box) => box.width > 0.5);
    boxes.set(key, merged(found));
  }
  return boxes.get(key);
}

/** Digits inside right-to-left text have a rectangle of their own, which touches the others. */
function merged(found) {
  const wholes = [];
  for (const box of found) {
    const last = wholes.at(-1);
    const isBeside = last && Math.abs(last.y - box.y) < 1 && Math.abs(last.right - box.left) < 1;
    if (isBeside) last.width = box.right - last.left;
    else wholes.push(box);
  }
  return wholes;
}

function placeOf(offset, isInContext) {
  if (isInContext) return [byId("after").firstChild, offset - shown.end];
  return [byId("text").firstChild, offset - shown.start];
}

export function pointOf(event) {
  const origin = sheet.getBoundingClientRect();
  return { x: event.clientX - origin.x, y: event.clientY - origin.y };
}

export const middleOf = (box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

/** Of these stretches, the one nearest to a point on the nearest line, and how far off it is. */
export function nearest(stretches, { x, y }) {
  let best = null;
  for (const stretch of stretches) {
    for (const box of boxesOf(stretch)) {
      const across = Math.max(box.left - x, x - box.right, 0);
      // Boxes on one line differ a little in height, so a line is taken to be taller than they.
      const down = Math.max(Math.abs(middleOf(box).y - y) - 0.75 * box.height, 0);
      const distance = across + 1000 * down;
      if (!best || distance < best.distance) best = { stretch, box, distance };
    }
  }
  return best;
}
