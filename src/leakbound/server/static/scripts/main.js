// Start the page, and connect its keys and buttons to the actions.

import { headingOf, showControls } from "./controls.js";
import { byId } from "./dom.js";
import { bringIntoView, draw, transcriptOf } from "./drawing.js";
import { Editor } from "./editor.js";
import { Flow } from "./flow.js";
import { actionOf } from "./keys.js";
import { Labels } from "./labels.js";
import { hint, say, showProblem } from "./messages.js";
import { listenToPointer } from "./pointer.js";
import { call } from "./requests.js";
import { fit, scrollOn, showPassage } from "./stage.js";
import { changeReviewer, welcome } from "./welcome.js";

const labels = new Labels((label) => act("label", label));
const editor = new Editor(labels, redraw);
let flow;

const always = {
  help: () => byId("help").showModal(),
  changeReviewer,
  read: sayPassage,
};
const goBack = () => flow.view.previous !== null && flow.open(flow.view.previous);
const ACTIONS = {
  marking: {
    ...always,
    submit,
    back: goBack,
    forward: () => flow.draft.passage.isAnswered && flow.open(flow.view.following),
    skip: () => !flow.draft.passage.isAnswered && flow.skip(),
    // With nothing left to undo here, what was done last is the Enter on the passage before.
    undo: () => (flow.draft.canUndo ? editor.undo() : goBack()),
    redo: () => editor.redo(),
    moveAcross: (step, isExtending) => editor.moveAcross(step, isExtending),
    moveDown: (step, isExtending) => editor.moveDown(step, isExtending),
    moveToMark: (step) => editor.moveToMark(step),
    first: () => editor.moveToEdge(-1),
    last: () => editor.moveToEdge(1),
    deselect: () => editor.select(null),
    toggle: () => editor.toggle(),
    takeOff: () => editor.takeOff(),
    everyOccurrence: () => editor.everyOccurrence(),
    byCharacter: () => editor.toggleByCharacter(),
    label: (label) => editor.label(label),
    digit: (digit) => labels.onDigit(digit) && editor.label(labels.onDigit(digit)),
    allLabels: () => labels.openList(),
  },
  // A question has no default answer, so that a habit of pressing Enter cannot settle it.
  question: {
    ...always,
    yes: () => flow.reply(true),
    no: () => flow.reply(false),
    submit: () => hint("Answer the question first, with Y for yes or N for no."),
  },
  end: { ...always, back: goBack, undo: goBack, submit: () => flow.open() },
};

function act(name, ...details) {
  if (!flow.isBusy) ACTIONS[document.body.dataset.step]?.[name]?.(...details);
  if (name.startsWith("move") || name === "first" || name === "last") bringIntoView("cursor");
}

/** Nothing is sent while a selection is unmarked, or while the passage's end is out of view. */
function submit() {
  if (editor.isSelecting && !editor.isOnMark) editor.mark(editor.cursor);
  else if (scrollOn()) hint("The passage goes on. Read the rest first.");
  else flow.submit();
}

function showView() {
  const wasAtEnd = document.body.dataset.step === "end";
  labels.offer(flow.view.labels);
  editor.open(flow.draft);
  showControls(flow, editor, labels);
  if (flow.draft) {
    // The buttons come first, because they decide how much room the passage has.
    showPassage(flow.draft.passage);
    drawPassage();
    bringIntoView("question");
  } else if (wasAtEnd) return;
  focusWork();
  sayPassage();
}

function drawPassage() {
  draw(flow.draft, { cursor: editor.cursor, question: flow.question });
}

function redraw() {
  showControls(flow, editor, labels);
  drawPassage();
}

function focusWork() {
  byId(flow.draft ? "sheet" : "end").focus({ preventScroll: true });
}

function sayPassage() {
  const { draft, question } = flow;
  if (question) say(`Is ${draft.passage.valueOf(question)} PII? Press Y or N.`);
  else say(`${headingOf(flow)}.`, draft ? transcriptOf(draft) : byId("end-words").textContent);
}

function onKey(event) {
  if (event.defaultPrevented || event.target.closest("dialog")) return;
  const action = actionOf(event);
  if (!action) return;
  // A key that is held down may move the cursor, but never answers passage after passage.
  if (event.repeat && !action[0].startsWith("move")) return event.preventDefault();
  if (isNative(event)) return;
  event.preventDefault();
  act(...action);
}

/** Buttons and links keep Enter and Space, and the side panel keeps the keys that scroll it. */
function isNative({ key, target }) {
  if (target.closest("aside")) return /^(Arrow|Page|Home|End)/.test(key);
  return (key === "Enter" || key === " ") && target.closest("button, a");
}

function onClick(event) {
  const name = event.target.closest("[data-action]")?.dataset.action;
  const isSecondClick = event.detail > 1 && ["submit", "yes", "no", "skip"].includes(name);
  if (name && !isSecondClick) act(name);
  // After a click with the mouse, Enter must again mean "submit" and not that button.
  if (event.detail && !document.querySelector("dialog[open]")) focusWork();
}

function showSetup({ guidelines, only }) {
  byId("guidelines").hidden = !guidelines && !only;
  byId("guidelines-text").textContent = guidelines ?? "";
  for (const place of document.querySelectorAll(".only")) {
    place.textContent = only ? `Only these count as PII here: ${only.join(", ")}.` : "";
  }
}

async function start() {
  const setup = await call("setup");
  showSetup(setup);
  const reviewer = await welcome(setup);
  byId("reviewer").textContent = reviewer;
  flow = new Flow(reviewer, showView);
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", onClick);
  listenToPointer(editor, () => flow.draft && !flow.question && !flow.isBusy);
  window.addEventListener(
    "beforeunload",
    (event) => flow.hasUnsavedMarks && event.preventDefault(),
  );
  new ResizeObserver(() => {
    if (!flow.draft) return;
    fit();
    drawPassage();
  }).observe(byId("stage"));
  await flow.open();
}

start().catch((error) => showProblem(error.message));
