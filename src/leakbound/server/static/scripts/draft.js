// Hold the marks of one passage while they are edited, with undo. Marks never overlap.

import { coincides, contains, covering, overlaps } from "./passage.js";
import { charactersOf, piecesOf, wordsOf } from "./words.js";

export class Draft {
  #undone = [];
  #earlier = [];

  constructor(passage) {
    this.passage = passage;
    this.marks = passage.marks;
    this.characters = charactersOf(passage.text, passage.editableStart);
  }

  get isChanged() {
    const spans = (marks) => JSON.stringify(marks.map((mark) => this.passage.toSpan(mark)));
    return spans(this.marks) !== spans(this.passage.marks);
  }

  /** The detector's masks that the reviewer has taken off. */
  get takenOff() {
    return this.passage.masks.filter((mask) => !this.marks.some((mark) => overlaps(mark, mask)));
  }

  get pieces() {
    return piecesOf(this.characters, this.#cuts);
  }

  get words() {
    return wordsOf(this.passage.text, this.pieces, this.#cuts);
  }

  get #cuts() {
    return [...this.passage.masks, ...this.marks].flatMap(({ start, end }) => [start, end]);
  }

  isMask(mark) {
    return this.passage.masks.some((mask) => coincides(mask, mark));
  }

  /** The mark, or the mask that was taken off, that holds this stretch. */
  around(stretch) {
    return [...this.marks, ...this.takenOff].find((one) => contains(one, stretch));
  }

  /** Mark a stretch. Inside a mark it replaces that mark; otherwise it joins those it overlaps. */
  add(stretch, label) {
    const touched = this.marks.filter((mark) => overlaps(mark, stretch));
    const isInside = touched.some((mark) => contains(mark, stretch));
    const whole = covering(stretch, ...(isInside ? [] : touched));
    const mark = { ...(this.passage.masks.find((mask) => coincides(mask, whole)) ?? whole), label };
    this.change(touched, [mark]);
    return mark;
  }

  /** One step that can be undone. */
  change(removed, added) {
    this.#earlier.push(this.marks);
    this.#undone = [];
    const kept = this.marks.filter((mark) => !removed.includes(mark));
    this.marks = [...kept, ...added].sort((one, other) => one.start - other.start);
  }

  /** The places in the passage where this value stands again, other than inside a longer word. */
  occurrencesOf(stretch) {
    const { text, editableStart, end } = this.passage;
    const value = this.passage.valueOf(stretch);
    const pieces = this.pieces;
    const isEdge = (offset) =>
      ![...pieces, ...this.characters].some((one) => one.start < offset && offset < one.end);
    const found = [];
    let start = text.indexOf(value, editableStart);
    for (; start >= 0 && start < end; start = text.indexOf(value, start + value.length)) {
      const place = { start, end: start + value.length };
      if (!overlaps(place, stretch) && isEdge(place.start) && isEdge(place.end)) found.push(place);
    }
    return found;
  }

  get canUndo() {
    return this.#earlier.length > 0;
  }

  undo() {
    return this.#restore(this.#earlier, this.#undone);
  }

  redo() {
    return this.#restore(this.#undone, this.#earlier);
  }

  #restore(from, to) {
    if (!from.length) return false;
    to.push(this.marks);
    this.marks = from.pop();
    return true;
  }
}
