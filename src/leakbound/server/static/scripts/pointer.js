// Turn clicks and drags on the passage into edits.

import { byId } from "./dom.js";
import { covering, overlaps } from "./passage.js";
import { nearest, pointOf } from "./stage.js";

const DRAG_PIXELS = 6;
const CLICK_PIXELS = 3;
const DOUBLE_CLICK_MILLISECONDS = 350;
// How much of a character a drag must cover. It is under a half, so that a drag from the middle
// of one character to the middle of another takes both, and so does one from edge to edge.
const LEAST_COVER = 0.35;

export function listenToPointer(editor, isEditable) {
  const stage = byId("stage");
  let press = null;
  let lastClick = null;

  stage.addEventListener("pointerdown", (event) => {
    const isOnScrollbar = event.target === stage && event.offsetX >= stage.clientWidth;
    if (event.button !== 0 || isOnScrollbar || !isEditable()) return;
    if (event.target.closest("#before")) return editor.explainContext();
    const tagged = event.target.dataset.start;
    press = { point: pointOf(event), draft: editor.draft, tagged, isDrag: false };
    stage.setPointerCapture(event.pointerId);
  });

  stage.addEventListener("pointermove", (event) => {
    if (!press || press.draft !== editor.draft) return;
    const point = pointOf(event);
    press.isDrag ||= distance(point, press.point) > DRAG_PIXELS;
    if (press.isDrag) editor.select(dragged(editor, press.point, point, event.altKey));
  });

  stage.addEventListener("pointercancel", () => {
    if (press?.isDrag) editor.select(null);
    press = null;
  });

  stage.addEventListener("pointerup", (event) => {
    const ended = press;
    press = null;
    if (!ended || ended.draft !== editor.draft || !isEditable()) return;
    if (ended.isDrag) {
      if (editor.cursor) editor.mark(editor.cursor);
    } else if (!isSecondClick(lastClick, ended, event)) {
      click(editor, ended, event);
      lastClick = { ...ended, time: event.timeStamp };
    }
  });
}

const distance = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);

/** Many people double-click to select a word, which must not take the new mark off again. */
function isSecondClick(last, press, event) {
  return (
    last?.draft === press.draft &&
    event.timeStamp - last.time < DOUBLE_CLICK_MILLISECONDS &&
    distance(last.point, press.point) <= CLICK_PIXELS
  );
}

function click(editor, { point, tagged }, event) {
  const { draft, cursor } = editor;
  if (tagged !== undefined) {
    const mark = draft.around({ start: Number(tagged), end: Number(tagged) + 1 });
    return editor.select(mark ? { start: mark.start, end: mark.end } : null);
  }
  const hit = nearest(draft.characters, point);
  if (!hit || hit.distance > CLICK_PIXELS) return editor.select(null);
  const byCharacter = editor.byCharacter || event.altKey;
  if (!event.shiftKey || !cursor) return editor.click(hit.stretch, byCharacter);
  const word = byCharacter ? null : draft.words.find((one) => overlaps(one, hit.stretch));
  editor.mark(covering(cursor, word ?? hit.stretch));
}

/** What lies between two points: whole words without the punctuation around them, or characters. */
function dragged(editor, from, to, isAltDown) {
  const { characters, pieces } = editor.draft;
  if (!characters.length) return null;
  const ends = [from, to].map((point) => placeAmong(characters, point));
  const first = Math.floor(Math.min(...ends) + LEAST_COVER);
  const covered = characters.slice(first, Math.ceil(Math.max(...ends) - LEAST_COVER));
  if (!covered.length) return null;
  const stretch = covering(covered[0], covered.at(-1));
  const taken =
    editor.byCharacter || isAltDown
      ? covered.filter(({ kind }) => kind !== "space")
      : pieces.filter((piece) => overlaps(piece, stretch));
  return taken.length ? covering(taken[0], taken.at(-1)) : null;
}

/** The index of the character at a point, plus the share of it that is read before the point. */
function placeAmong(characters, point) {
  const hit = nearest(characters, point);
  if (!hit) return 0;
  const share = Math.min(Math.max((point.x - hit.box.x) / hit.box.width, 0), 1);
  return characters.indexOf(hit.stretch) + (hit.stretch.isRightToLeft ? 1 - share : share);
}
