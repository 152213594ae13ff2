// Find and build elements. Text is only ever added as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

/** The key that is printed on a button. A screen reader gets it from aria-keyshortcuts. */
export function keyCap(key) {
  const cap = element("kbd", "", key);
  cap.ariaHidden = "true";
  return cap;
}

/** A value from the corpus in quotation marks, kept apart from the direction of its sentence. */
export function quotation(value) {
  const quoted = element("q", "", element("bdi", "", value));
  quoted.translate = false;
  return quoted;
}

/** Unlike `disabled`, this lets a button keep the focus. */
export function setEnabled(id, isEnabled) {
  byId(id).ariaDisabled = String(!isEnabled);
}

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
