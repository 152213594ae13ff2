// Turn a key press into the name of an action. index.html lists the keys for the reviewer.

const NAMES = {
  Enter: "submit",
  " ": "toggle",
  Delete: "takeOff",
  Backspace: "takeOff",
  Escape: "deselect",
  PageUp: "back",
  PageDown: "forward",
  Home: "first",
  End: "last",
  "?": "help",
  a: "everyOccurrence",
  b: "back",
  c: "byCharacter",
  f: "forward",
  l: "allLabels",
  n: "no",
  r: "read",
  s: "skip",
  x: "takeOff",
  y: "yes",
};
const LONG_STEP = 5;

/** The action and its arguments, or null for a key that is the browser's. */
export function actionOf(event) {
  const { shiftKey, altKey } = event;
  const isCommand = event.ctrlKey || event.metaKey;
  const key = keyOf(event);
  const size = isCommand || altKey ? LONG_STEP : 1;
  if (key === "ArrowLeft") return ["moveAcross", -size, shiftKey];
  if (key === "ArrowRight") return ["moveAcross", size, shiftKey];
  if (isCommand && key === "z") return [shiftKey ? "redo" : "undo"];
  if (isCommand && key === "y") return ["redo"];
  if (isCommand || altKey) return null;
  if (key === "ArrowUp") return ["moveDown", -1, shiftKey];
  if (key === "ArrowDown") return ["moveDown", 1, shiftKey];
  if (key === "m") return ["moveToMark", shiftKey ? -1 : 1];
  if (/^[1-9]$/.test(key)) return ["digit", Number(key)];
  return Object.hasOwn(NAMES, key) ? [NAMES[key]] : null;
}

/** On a French, Hebrew or Russian keyboard, the key's place stands in for what it types. */
function keyOf({ key, code }) {
  if (/^[a-z\d?]$/i.test(key)) return key.toLowerCase();
  return code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase() ?? key;
}
