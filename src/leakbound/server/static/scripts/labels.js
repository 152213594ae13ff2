// Offer the labels: nine on the digit keys, and all of them in a list that can be searched.

import { button, byId, element, keyCap } from "./dom.js";

const DIGITS = 9;

export class Labels {
  // The label of the next mark.
  last = null;
  #all = [];
  #onDigits = [];
  #used = new Set();
  #onChoose;

  constructor(onChoose) {
    this.#onChoose = onChoose;
    const search = byId("label-search");
    search.addEventListener("input", () => this.#list());
    byId("label-dialog").addEventListener("keydown", (event) => this.#steer(event));
  }

  /** The server's list can grow. A digit keeps its label, because fingers learn it. */
  offer(labels) {
    this.#all = labels;
    this.#onDigits = [...new Set([...this.#onDigits, ...labels])].slice(0, DIGITS);
    this.last ??= labels[0];
  }

  onDigit(digit) {
    return this.#onDigits[digit - 1];
  }

  /** A label from the long list takes the last digit that has not been used, if there is one. */
  use(label) {
    const free = this.#onDigits.findLastIndex((one) => !this.#used.has(one));
    if (!this.#onDigits.includes(label) && free >= 0) this.#onDigits[free] = label;
    this.#used.add(label);
    this.last = label;
  }

  show(chosen) {
    const bar = byId("label-buttons");
    const shown = [...new Set([...this.#onDigits, this.last])];
    // Buttons are kept while they can be, so that one with the focus does not lose it.
    if (shown.join("\n") !== Array.from(bar.children, (one) => one.value).join("\n")) {
      bar.replaceChildren(...shown.map((label, index) => this.#button(label, index + 1)));
    }
    for (const one of bar.children) one.ariaPressed = String(one.value === chosen);
    byId("all-labels").hidden = this.#all.every((label) => shown.includes(label));
  }

  #button(label, digit) {
    const made = button("label", () => this.#onChoose(label), element("span", "", label));
    made.value = label;
    if (digit <= DIGITS) {
      made.prepend(keyCap(String(digit)));
      made.ariaKeyShortcuts = String(digit);
    }
    return made;
  }

  openList() {
    byId("label-search").value = "";
    this.#list();
    byId("label-dialog").showModal();
  }

  #list() {
    const plain = (name) => name.toLowerCase().replace(/[-_\s]/g, "");
    const wanted = plain(byId("label-search").value);
    const rank = (label) => (plain(label) === wanted ? 0 : plain(label).startsWith(wanted) ? 1 : 2);
    const found = this.#all.filter((label) => plain(label).includes(wanted));
    if (wanted) found.sort((one, other) => rank(one) - rank(other));
    const choose = (label) => {
      byId("label-dialog").close();
      this.#onChoose(label);
    };
    const buttons = found.map((label) => button("label", () => choose(label), label));
    byId("label-list").replaceChildren(...buttons);
    byId("label-found").textContent = found.length
      ? `Enter chooses ${found[0]}.`
      : "No label has that in its name.";
  }

  #steer(event) {
    const stops = [byId("label-search"), ...byId("label-list").children];
    const index = stops.indexOf(event.target);
    if (event.isComposing || index < 0) return;
    if (event.key === "ArrowDown") stops[index + 1]?.focus();
    else if (event.key === "ArrowUp") stops[index - 1]?.focus();
    else if (event.key === "Enter" && index === 0) stops[1]?.click();
    else return;
    event.preventDefault();
  }
}
