// Go from passage to passage: send answers and replies, skip, and go back.
// The page moves on only when the server has said that the answer is on disk.

import { byId } from "./dom.js";
import { Draft } from "./draft.js";
import { hint, showProblem } from "./messages.js";
import { Passage } from "./passage.js";
import { showProgress } from "./progress.js";
import { call } from "./requests.js";

const RETRY_MILLISECONDS = 3000;
const PATIENCE_MILLISECONDS = 1000;

export class Flow {
  view = null;
  draft = null;
  isBusy = false;
  // The passage that awaits its first answer keeps its marks while the reviewer looks back.
  #unanswered = null;
  #turn = 0;
  #retry;
  #reviewer;
  #onView;

  constructor(reviewer, onView) {
    this.#reviewer = reviewer;
    this.#onView = onView;
  }

  get question() {
    return this.draft?.passage.questions[0];
  }

  get hasUnsavedMarks() {
    return Boolean(this.draft?.isChanged || this.#unanswered?.isChanged);
  }

  /** Show an earlier passage, or with null the one that is due. A changed answer is saved first. */
  open(position = null) {
    if (this.draft?.passage.isAnswered && this.draft.isChanged) return this.#answer(position);
    return this.#send("open", { position });
  }

  submit() {
    return this.draft && !this.draft.passage.isAnswered ? this.#answer(null) : this.open();
  }

  reply(isPii) {
    const { passage } = this.draft;
    const span = passage.toSpan(this.question);
    return this.#send("reply", { position: passage.position, span, is_pii: isPii });
  }

  skip() {
    return this.#send("skip", { position: this.draft.passage.position });
  }

  #answer(then) {
    const { passage, marks } = this.draft;
    const spans = marks.map((mark) => passage.toSpan(mark));
    const { position, isAnswered } = passage;
    return this.#send("answer", { position, spans, is_edit: isAnswered, then });
  }

  async #send(name, body) {
    if (this.isBusy) return;
    this.#setBusy(true);
    clearTimeout(this.#retry);
    const slow = setTimeout(hint, PATIENCE_MILLISECONDS, "Waiting for the next passage…");
    let view;
    try {
      view = await call(name, { reviewer: this.#reviewer, ...body });
    } catch (error) {
      showProblem(error.message);
      return;
    } finally {
      clearTimeout(slow);
      this.#setBusy(false);
    }
    this.#show(view);
  }

  #setBusy(isBusy) {
    this.isBusy = isBusy;
    byId("card").ariaBusy = String(isBusy);
  }

  #show(view) {
    this.view = view;
    this.draft = view.passage && this.#draftOf(new Passage(view.passage));
    showProblem(view.problem ? `Error: ${view.problem}` : "");
    hint(view.note ?? "");
    this.#onView();
    // Other reviewers hold the last passages, and may yet leave them.
    if (view.is_waiting) this.#retry = setTimeout(() => this.open(), RETRY_MILLISECONDS);
    // During a question, the count of planted leaks would tell one from a suggestion.
    if (!this.question) this.#followUp();
  }

  async #followUp() {
    const turn = ++this.#turn;
    byId("standing").ariaBusy = "true";
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    try {
      const progress = await call("progress", { reviewer: this.#reviewer });
      if (turn === this.#turn && !this.question) showProgress(progress);
    } catch {
      // The figures stay as they were. The next answer shows the problem, if it lasts.
    }
    if (turn === this.#turn) byId("standing").ariaBusy = "false";
  }

  #draftOf(passage) {
    const isHeld = this.#unanswered?.passage.position === passage.position;
    if (passage.isAnswered) {
      if (isHeld) this.#unanswered = null;
      return new Draft(passage);
    }
    if (!isHeld) this.#unanswered = new Draft(passage);
    return this.#unanswered;
  }
}
