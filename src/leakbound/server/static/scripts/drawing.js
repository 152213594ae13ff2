// Draw masks, marks, their labels and the cursor around the text, and write them out in words.

import { byId, element } from "./dom.js";
import { boxesOf } from "./stage.js";
import { runsRightToLeft } from "./words.js";

const TAG_GAP = 5;

export function draw(draft, { cursor, question }) {
  const { passage } = draft;
  const kindOf = (mark) => (draft.isMask(mark) ? "mask" : "mark");
  const shapes = [
    ...draft.marks.map((mark) => ({ ...mark, kind: kindOf(mark), tag: mark.label })),
    ...draft.takenOff.map((mask) => ({ ...mask, kind: "off", tag: "taken off" })),
    { start: passage.start, end: passage.editableStart, kind: "carried", tag: "continued" },
  ];
  if (question) shapes.push({ ...question, kind: "question", tag: `${question.label}?` });
  if (cursor) shapes.push({ ...cursor, kind: "cursor" });

  const drawn = shapes.flatMap((shape) => boxesOf(shape).map((box) => placed(shape.kind, box)));
  const tags = tagsOf(passage, shapes);
  byId("shapes").replaceChildren(rule(passage), ...drawn, ...tags);
  byId("transcript").textContent = transcriptOf(draft);
}

export function bringIntoView(kind) {
  byId("shapes").querySelector(`.shape.${kind}`)?.scrollIntoView({ block: "nearest" });
}

function placed(kind, { x, y, width, height }) {
  const shape = element("div", `shape ${kind}`);
  setPixels(shape, { left: x, top: y, width, height });
  return shape;
}

/** A line in the margin, beside the passage and not its context. */
function rule(passage) {
  const line = element("div", "rule");
  const boxes = boxesOf(passage);
  if (boxes.length)
    setPixels(line, { top: boxes[0].top, height: boxes.at(-1).bottom - boxes[0].top });
  return line;
}

/** Each label stands over the start of its mark, and is cut short where the next one begins. */
function tagsOf(passage, shapes) {
  const sheetWidth = byId("sheet").clientWidth;
  const anchors = shapes
    .filter((shape) => shape.tag && boxesOf(shape).length)
    .map((shape) => ({ shape, box: boxesOf(shape)[0] }));
  return anchors.map(({ shape, box }) => {
    const isMirrored = runsRightToLeft(passage.text, shape.start);
    const edgeOf = (one) => (isMirrored ? sheetWidth - one.right : one.left);
    const following = anchors
      .filter((other) => Math.abs(other.box.y - box.y) < box.height / 2)
      .map((other) => edgeOf(other.box))
      .filter((edge) => edge > edgeOf(box));
    const room = Math.min(sheetWidth + 20, ...following) - edgeOf(box) - TAG_GAP;
    const tag = element("div", `tag ${shape.kind}`, shape.tag);
    tag.dataset.start = shape.start;
    tag.title = shape.tag;
    setPixels(tag, { [isMirrored ? "right" : "left"]: edgeOf(box), top: box.y, maxWidth: room });
    return tag;
  });
}

function setPixels(target, lengths) {
  for (const [name, pixels] of Object.entries(lengths)) target.style[name] = `${pixels}px`;
}

/** The passage as a screen reader gives it: "Call [masked as PERSON: Ana] today." */
export function transcriptOf(draft) {
  const { text, start, editableStart, end } = draft.passage;
  let written =
    editableStart > start ? `[mask continued: ${text.slice(start, editableStart)}]` : "";
  let offset = editableStart;
  for (const mark of draft.marks) {
    const value = draft.passage.valueOf(mark);
    written += `${text.slice(offset, mark.start)}[${stateOf(draft, mark)}: ${value}]`;
    offset = mark.end;
  }
  return written + text.slice(offset, end);
}

export function stateOf(draft, mark) {
  if (!draft.marks.includes(mark)) return "mask taken off";
  return `${draft.isMask(mark) ? "masked" : "marked"} as ${mark.label}`;
}
