// Cut text into what can be selected: characters, the pieces that a drag takes, and words.

const scripts = (names) =>
  names
    .split(" ")
    .map((name) => `\\p{scx=${name}}`)
    .join("");
const startsWith = (names) => new RegExp(`^[${scripts(names)}]`, "u");

const LETTER = /^[\p{L}\p{N}\p{M}]/u;
const EMOJI = /\p{Extended_Pictographic}|\p{Regional_Indicator}/u;
const UNSPACED = startsWith("Han Hiragana Katakana Bopomofo Thai Lao Khmer Myanmar Tibetan");
// Korean has spaces, but a particle is written onto the name before it.
const SYLLABLE = startsWith("Hangul");
const RIGHT_TO_LEFT = startsWith("Arabic Hebrew Syriac Thaana Nko Adlam");
// What may stand inside one word, such as an email address, a date or O'Brien, but not Ana's.
const JOINER = /^(?:[-._@/\u2010\u2011]|:\/\/)?$/;
const JOINER_IN_CONTEXT = /\d:\d|['’]\p{L}{2}|\+[\w.]*@/uy;

const segmenter = new Intl.Segmenter(undefined, { granularity: "grapheme" });

/** Characters as a reader counts them: an emoji, or a letter with its accents, is one. */
export function charactersOf(text, from) {
  return Array.from(segmenter.segment(text.slice(from)), ({ segment, index }) => ({
    start: from + index,
    end: from + index + segment.length,
    kind: kindOf(segment),
    isRightToLeft: RIGHT_TO_LEFT.test(segment) && /^\p{L}/u.test(segment),
  }));
}

function kindOf(character) {
  if (/^[\s\p{Cc}\p{Cf}]+$/u.test(character)) return "space";
  if (EMOJI.test(character)) return "alone";
  if (!LETTER.test(character)) return "punctuation";
  if (UNSPACED.test(character)) return "alone";
  return SYLLABLE.test(character) ? "syllable" : "letter";
}

/** Runs of letters and digits. None reaches across one of the `cuts`. */
export function piecesOf(characters, cuts) {
  const readable = characters.filter(({ kind }) => kind !== "space" && kind !== "punctuation");
  return joined(readable, cuts, (left, right) => {
    return left.end === right.start && left.kind === "letter" && right.kind === "letter";
  });
}

export function wordsOf(text, pieces, cuts) {
  return joined(pieces, cuts, (left, right) => {
    if (left.kind === "alone" || right.kind === "alone") return false;
    const between = text.slice(left.end, right.start);
    if (JOINER.test(between)) return true;
    JOINER_IN_CONTEXT.lastIndex = between === ":" ? left.end - 1 : left.end;
    return between.length === 1 && JOINER_IN_CONTEXT.test(text);
  });
}

function joined(parts, cuts, belongTogether) {
  const wholes = [];
  for (const part of parts) {
    const last = wholes.at(-1);
    const isCut = last && cuts.some((cut) => last.end <= cut && cut <= part.start);
    if (last && !isCut && belongTogether(last, part)) last.end = part.end;
    else wholes.push({ ...part });
  }
  return wholes;
}

/** Whether the line of text at this offset runs from right to left, as its first letter says. */
export function runsRightToLeft(text, offset) {
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1);
  return RIGHT_TO_LEFT.test(line.match(/\p{L}/u)?.[0] ?? "");
}

/** Japanese and Chinese draw some of the same characters differently. "" means unknown. */
export function languageOf(text) {
  if (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text)) return "ja";
  if (/\p{sc=Hangul}/u.test(text)) return "ko";
  return /\p{sc=Han}/u.test(text) ? "zh" : "";
}
