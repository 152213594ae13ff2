// Keep the heading and the buttons around the passage in step with what can be done.

import { byId, number, quotation, setEnabled } from "./dom.js";

export function showControls(flow, editor, labels) {
  const { view, draft, question } = flow;
  document.body.dataset.step = question ? "question" : draft ? "marking" : "end";
  setEnabled("back", view.previous !== null && !question);
  setEnabled("undo", !question && (draft?.canUndo || view.previous !== null));
  byId("skip").hidden = !draft || draft.passage.isAnswered;
  byId("forward").hidden = !draft?.passage.isAnswered || Boolean(question);
  byId("document").textContent = draft?.passage.document ?? "";
  byId("heading").textContent = headingOf(flow);
  if (question) showQuestion(draft.passage, question);
  else if (draft) showMarking(draft, editor, labels);
  else showEnd(view);
}

export function headingOf({ view, draft, question }) {
  if (!draft) return view.problem ? "No passage to show" : "No more passages";
  const isLookingBack = draft.passage.isAnswered && !question;
  return `Passage ${number(draft.passage.position + 1)}${isLookingBack ? ", answered earlier" : ""}`;
}

function showQuestion(passage, question) {
  byId("asked").replaceChildren("Is ", quotation(passage.valueOf(question)), " PII?");
  const more = passage.questions.length - 1;
  byId("asked-more").textContent =
    `It was not marked, and it may be ${question.label}.` + (more ? ` ${more} more to come.` : "");
}

function showMarking(draft, editor, labels) {
  const { cursor, current, isOnMark, repeats } = editor;
  const { passage } = draft;
  const label = isOnMark ? `: ${current.label}` : "";
  const subject = cursor ? quotation(passage.valueOf(cursor)) : "the next mark";
  byId("label-caption").replaceChildren("Label for ", subject, label);
  labels.show(isOnMark ? current.label : labels.last);
  setEnabled("toggle", cursor);
  byId("toggle-words").textContent = isOnMark ? "Take off" : "Mark";
  setEnabled("every", repeats.length);
  byId("every-count").textContent = repeats.length ? `+${repeats.length}` : "";
  byId("by-character").ariaPressed = String(editor.byCharacter);
  let words = draft.marks.length ? "All PII is marked" : "No PII here";
  if (passage.isAnswered) words = draft.isChanged ? "Save and go on" : "Go on";
  byId("submit-words").textContent = words;
}

function showEnd({ problem, is_waiting }) {
  let words = "Every passage has been reviewed. Thank you.";
  if (problem) words = "Your answers are saved, but the next passage could not be made ready.";
  else if (is_waiting) {
    words = "The last passages are with other reviewers. One that they leave will appear here.";
  }
  byId("end-words").textContent = words;
  byId("retry").hidden = !problem;
}
