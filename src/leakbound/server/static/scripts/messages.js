// Tell the reviewer things: aloud for a screen reader, in passing, or until a problem is over.

import { byId, element } from "./dom.js";

const HINT_MILLISECONDS = 5000;
let hintTimer;

export function say(...sentences) {
  // A new element is announced even if its words are the same as the last one's.
  byId("spoken").replaceChildren(element("p", "", sentences.filter(Boolean).join(" ")));
}

export function hint(sentence) {
  byId("hint").replaceChildren(sentence && element("span", "", sentence));
  clearTimeout(hintTimer);
  if (sentence) hintTimer = setTimeout(hint, HINT_MILLISECONDS, "");
}

export function showProblem(sentence) {
  byId("problem").textContent = sentence;
}
