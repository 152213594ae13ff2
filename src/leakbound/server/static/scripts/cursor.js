// Work out where a key takes the cursor. A cursor is a stretch of the text, or null.
// `units` are the words, or the characters, that it steps over.

import { covering, overlaps } from "./passage.js";
import { boxesOf, middleOf, nearest } from "./stage.js";

/** The next unit, or the one before. With no cursor yet, the first or the last. */
export function stepped(units, cursor, step) {
  if (!cursor) return units.at(step > 0 ? 0 : -1);
  const onward =
    step > 0
      ? units.filter((unit) => unit.start >= cursor.end)
      : units.filter((unit) => unit.end <= cursor.start).reverse();
  return onward[Math.abs(step) - 1] ?? onward.at(-1);
}

/** The unit straight below the cursor, or above it. */
export function onNextLine(units, cursor, step) {
  const box = cursor && boxesOf(cursor).at(step > 0 ? -1 : 0);
  if (!box) return stepped(units, null, step);
  const { y } = middleOf(box);
  const isBeyond = (other) => step * (middleOf(other).y - y) > box.height / 2;
  const beyond = units.filter((unit) => boxesOf(unit).some(isBeyond) && !overlaps(unit, cursor));
  return nearest(beyond, { x: box.x + Math.min(box.width, box.height) / 2, y })?.stretch;
}

/** The selection with one unit more or less at its moving end, as Shift and an arrow make it. */
export function extended(units, cursor, step) {
  let first = units.findIndex((unit) => overlaps(unit, cursor));
  let last = units.findLastIndex((unit) => overlaps(unit, cursor));
  if (first < 0) return cursor;
  const growsBack = first === last ? step < 0 : cursor.growsBack;
  if (growsBack) first = Math.min(Math.max(first + step, 0), last);
  else last = Math.max(Math.min(last + step, units.length - 1), first);
  return { ...covering(units[first], units[last]), growsBack };
}
