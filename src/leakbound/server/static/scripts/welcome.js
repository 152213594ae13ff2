// Explain the task and its checks, and ask who is reviewing.

import { button, byId } from "./dom.js";
import { call } from "./requests.js";

const KEY = "leakbound-reviewer";

/** Resolves with the reviewer's name. A tab that is reloaded is not asked again. */
export async function welcome({ reviewers }) {
  const known = sessionStorage.getItem(KEY + location.pathname);
  if (known) return known;
  const name = await askName(reviewers);
  const { reviewer } = await call("join", { name });
  sessionStorage.setItem(KEY + location.pathname, reviewer);
  localStorage.setItem(KEY, reviewer);
  return reviewer;
}

export function changeReviewer() {
  sessionStorage.removeItem(KEY + location.pathname);
  location.reload();
}

function askName(reviewers) {
  const dialog = byId("welcome");
  const field = byId("name");
  const startAs = (name) => {
    field.value = name;
    dialog.close();
  };
  const returning = reviewers.map((name) => button("", () => startAs(name), `Continue as ${name}`));
  byId("returning").replaceChildren(...returning);
  dialog.addEventListener("cancel", (event) => event.preventDefault());
  dialog.showModal();
  // Enter alone must not put a newcomer's answers under someone else's name.
  field.value = reviewers.find((name) => name === localStorage.getItem(KEY)) ?? "";
  field.focus({ preventScroll: true });
  field.select();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(field.value)));
}
