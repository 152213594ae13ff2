// Hold a passage with its context as one string, and convert offsets to and from the server's.
// The server counts code points in the document. The page counts UTF-16 units in `text`.

export class Passage {
  #origin;

  constructor(given) {
    this.position = given.position;
    this.document = given.document;
    this.text = given.before + given.text + given.after;
    this.start = given.before.length;
    this.end = this.start + given.text.length;
    this.#origin = given.start - Array.from(given.before).length;

    const offsets = [0];
    for (const point of this.text) offsets.push(offsets.at(-1) + point.length);
    const offset = (inDocument) => offsets[inDocument - this.#origin] ?? this.text.length;
    // A span that comes back unchanged keeps its own offsets, even if it ends past the context.
    const local = (span) => ({
      start: offset(span.start),
      end: offset(span.end),
      label: span.label,
      inDocument: { start: span.start, end: span.end },
    });

    // What lies before this is under a mask that began in the passage before.
    this.editableStart = offset(given.start + given.carried);
    this.masks = given.masks.map(local);
    this.isAnswered = given.spans !== null;
    this.marks = this.isAnswered ? given.spans.map(local) : this.masks;
    this.questions = given.questions.map(local);
  }

  valueOf({ start, end }) {
    return this.text.slice(start, end);
  }

  toSpan({ start, end, label, inDocument }) {
    const offset = (local) => this.#origin + Array.from(this.text.slice(0, local)).length;
    return { start: offset(start), end: offset(end), label, ...inDocument };
  }
}

export const overlaps = (one, other) => one.start < other.end && other.start < one.end;
export const contains = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;
export const coincides = (one, other) => one.start === other.start && one.end === other.end;

/** The shortest stretch that holds all of these. */
export function covering(...stretches) {
  return {
    start: Math.min(...stretches.map((one) => one.start)),
    end: Math.max(...stretches.map((one) => one.end)),
  };
}
