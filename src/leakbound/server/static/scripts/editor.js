// Carry out what the keys and the mouse ask for in a passage: move, select, mark and take off.

import { extended, onNextLine, stepped } from "./cursor.js";
import { counted } from "./dom.js";
import { stateOf } from "./drawing.js";
import { hint, say } from "./messages.js";
import { coincides, contains, covering, overlaps } from "./passage.js";
import { runsRightToLeft } from "./words.js";

export class Editor {
  draft = null;
  cursor = null;
  byCharacter = false;
  // Set while a selection has been made with Shift and not yet marked.
  isSelecting = false;
  // The mark of the latest click, which a click on the word beside it makes longer.
  #growing = null;
  #labels;
  #onChange;

  constructor(labels, onChange) {
    this.#labels = labels;
    this.#onChange = onChange;
  }

  open(draft) {
    this.draft = draft;
    this.cursor = this.#growing = null;
    this.isSelecting = false;
  }

  /** The mark, or the mask that was taken off, that the cursor is on. */
  get current() {
    const { cursor, draft } = this;
    return cursor && [...draft.marks, ...draft.takenOff].find((one) => coincides(one, cursor));
  }

  get isOnMark() {
    return this.draft.marks.includes(this.current);
  }

  select(stretch, { isSelecting = false } = {}) {
    this.cursor = stretch;
    this.isSelecting = isSelecting;
    this.#growing = null;
    this.#onChange();
  }

  toggleByCharacter() {
    this.byCharacter = !this.byCharacter;
    say(this.byCharacter ? "Selecting by character." : "Selecting by word.");
    this.#onChange();
  }

  // Moving

  moveAcross(rightward, isExtending) {
    const { text, start } = this.draft.passage;
    const offset = (this.cursor?.start ?? start) - start;
    const step = runsRightToLeft(text.slice(start), offset) ? -rightward : rightward;
    if (isExtending && this.cursor) this.#extendTo(extended(this.#units, this.cursor, step));
    else this.#land(stepped(this.#ownUnits, this.cursor, step));
  }

  moveDown(step, isExtending) {
    const unit = onNextLine(isExtending ? this.#units : this.#ownUnits, this.cursor, step);
    if (!isExtending || !this.cursor) this.#land(unit);
    else if (unit) this.#extendTo({ ...covering(this.cursor, unit), growsBack: step < 0 });
  }

  moveToEdge(step) {
    this.#land(stepped(this.#ownUnits, null, -step));
  }

  moveToMark(step) {
    const { marks } = this.draft;
    if (marks.length) this.#land(stepped(marks, this.cursor, step) ?? stepped(marks, null, step));
    else hint("Nothing is masked or marked in this passage.");
  }

  get #units() {
    const { characters, words } = this.draft;
    return this.byCharacter ? characters.filter(({ kind }) => kind !== "space") : words;
  }

  get #ownUnits() {
    return this.#units.filter((unit) => unit.start < this.draft.passage.end);
  }

  #land(unit) {
    if (!unit) return;
    const { start, end } = this.draft.marks.find((mark) => contains(mark, unit)) ?? unit;
    this.select({ start, end });
    this.#sayCursor();
  }

  #extendTo(stretch) {
    this.select(stretch, { isSelecting: true });
    say(`${this.draft.passage.valueOf(stretch)}, selected.`);
  }

  #sayCursor() {
    const value = this.draft.passage.valueOf(this.cursor);
    say(this.current ? `${value}, ${stateOf(this.draft, this.current)}.` : value);
  }

  // Marking

  /** Mark a stretch. Without a label it takes that of a mask or mark under it, or the last one. */
  mark(stretch, label) {
    const { marks, passage } = this.draft;
    const under = [...marks, ...passage.masks].find((one) => overlaps(one, stretch));
    const joinsEarlier = marks.includes(under) && stretch.end > under.end;
    const isInContext = stretch.start >= passage.end && !joinsEarlier;
    if (isInContext) return this.explainContext();
    const { start, end } = this.draft.add(stretch, label ?? under?.label ?? this.#labels.last);
    this.select({ start, end });
    this.#sayCursor();
  }

  explainContext() {
    this.select(null);
    hint("The dimmed text is only context. Mark what starts in the passage itself.");
  }

  /** Give the cursor's stretch this label, and keep the label for the next mark. */
  label(label) {
    this.#labels.use(label);
    if (this.cursor) return this.mark(this.cursor, label);
    say(`The next mark will be ${label}.`);
    this.#onChange();
  }

  toggle() {
    if (!this.cursor) hint("Move to a word with the arrow keys first, or click it.");
    else if (this.isOnMark) this.takeOff();
    else this.mark(this.cursor);
  }

  takeOff() {
    const removed = this.cursor ? this.draft.marks.filter((one) => overlaps(one, this.cursor)) : [];
    if (!removed.length) return hint("Move to a mask or a mark first. M goes to the next one.");
    this.draft.change(removed, []);
    this.select(this.cursor);
    say(`Taken off: ${removed.map((mark) => this.draft.passage.valueOf(mark)).join(", ")}.`);
  }

  /** A click takes off what is there, puts back what was taken off, or marks the word. */
  click(character, byCharacter) {
    const there = this.draft.around(character);
    if (this.draft.marks.includes(there)) {
      this.cursor = there;
      return this.takeOff();
    }
    if (there) return this.mark(there);
    const word = (byCharacter ? [character] : this.draft.words).find((one) =>
      overlaps(one, character),
    );
    if (!word || character.kind === "space") return this.select(null);
    this.mark(this.#adjoinsGrowing(word) ? covering(this.#growing, word) : word);
    this.#growing = this.cursor;
  }

  #adjoinsGrowing(word) {
    const growing = this.#growing;
    if (!growing) return false;
    const gap = {
      start: Math.min(growing.end, word.end),
      end: Math.max(growing.start, word.start),
    };
    return /^[ \u00a0\u3000・·]?$/.test(this.draft.passage.valueOf(gap));
  }

  /** What "every occurrence" would change. A mask has none: its twin may be a planted check. */
  get repeats() {
    const { current, draft } = this;
    if (!current || (this.isOnMark && draft.isMask(current))) return [];
    const places = draft.occurrencesOf(current);
    if (this.isOnMark) return places.filter((one) => !draft.marks.some((m) => overlaps(m, one)));
    return draft.marks.filter((mark) => places.some((place) => coincides(place, mark)));
  }

  everyOccurrence() {
    const { current, repeats, isOnMark } = this;
    if (!repeats.length) {
      return hint("Mark a value that stands more than once in this passage, then use this.");
    }
    if (isOnMark)
      this.draft.change(
        [],
        repeats.map((one) => ({ ...one, label: current.label })),
      );
    else this.draft.change(repeats, []);
    this.select(this.cursor);
    hint(`${isOnMark ? "Marked" : "Took off"} ${counted(repeats.length, "more occurrence")}.`);
  }

  undo() {
    if (this.draft.undo()) say("Undone.");
    this.select(null);
  }

  redo() {
    if (this.draft.redo()) say("Redone.");
    this.select(null);
  }
}
