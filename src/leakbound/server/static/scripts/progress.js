// Show the bound, how much is left, the leaks by label, and the verdict once it is settled.

import { byId, counted, element, number } from "./dom.js";

const MOST_LABELS = 8;
const STATES = { pass: "✓ Pass", fail: "✕ Fail", insufficient: "Not settled yet" };

/** A bound is rounded outwards, so that the page never claims more than was measured. */
const percent = (share, round = Math.round) => `${round(Number((share * 1000).toFixed(6))) / 10}%`;
const asGiven = (floor) => `${Number((floor * 100).toFixed(4))}%`;
const isSettled = (verdict) => verdict === "pass" || verdict === "fail";

export function showProgress(progress) {
  document.body.dataset.verdict = progress.verdict ?? "";
  showBound(progress);
  showCount(progress);
  showLeaks(progress);
  showVerdict(progress);
  const { planted, caught, hints } = progress;
  byId("checks").textContent = planted
    ? `you caught ${number(caught)} of ${number(planted)}`
    : "none yet";
  byId("hints").replaceChildren(...hints.map((hint) => element("li", "", hint)));
}

function showBound({ value, low, high, floor, verdict }) {
  const isMeasured = value !== null;
  byId("state").textContent = STATES[verdict] ?? "Estimate";
  byId("value").textContent = isMeasured ? percent(value) : "–";
  byId("interval").textContent = isMeasured
    ? `likely ${percent(low, Math.floor)} to ${percent(high, Math.ceil)}`
    : "nothing counted yet";
  const gauge = byId("gauge");
  gauge.classList.toggle("measured", isMeasured);
  const shares = { low: low ?? 0, high: high ?? 1, value: value ?? 0, floor: floor ?? 0 };
  for (const [name, share] of Object.entries(shares)) gauge.style.setProperty(`--${name}`, share);
  byId("floor").hidden = floor === null;
  byId("floor-words").textContent = floor === null ? "" : `floor ${asGiven(floor)}`;
}

function showCount(progress) {
  const { answered, passages, yours, left } = progress;
  const others = answered > yours ? `, ${number(yours)} by you` : "";
  byId("count").textContent = `${number(answered)} of ${counted(passages, "passage")}${others}`;
  byId("bar").value = answered / (left === null ? passages : answered + left) || 0;
  byId("left").textContent = whatIsLeft(progress);
}

function whatIsLeft({ answered, passages, left, seconds_left, floor, verdict }) {
  if (isSettled(verdict)) return "That is enough for a verdict.";
  if (answered === passages) return "None is left.";
  if (floor === null) return "There is no floor. Stop when the interval is narrow enough for you.";
  if (left === null) return "It is too early to tell how much is left.";
  if (left === 0) return "More passages would not settle it. See the note below.";
  if (answered + left >= passages) return "No verdict is in sight yet.";
  const time = seconds_left === null ? "" : `, or ${duration(seconds_left)}`;
  return `About ${number(left)} more to a verdict${time}.`;
}

function duration(seconds) {
  const minutes = Math.max(Math.round(seconds / 60), 1);
  return minutes < 100 ? counted(minutes, "minute") : counted(Math.round(minutes / 60), "hour");
}

function showLeaks({ leaks, masked, leaks_by_label }) {
  byId("leak-count").textContent = `${number(leaks)} of ${counted(leaks + masked, "span")}`;
  const rows = Object.entries(leaks_by_label).sort((one, other) => other[1] - one[1]);
  if (rows.length > MOST_LABELS) {
    const rest = rows.splice(MOST_LABELS - 1);
    rows.push([`${rest.length} other labels`, rest.reduce((sum, [, count]) => sum + count, 0)]);
  }
  const most = Math.max(...rows.map(([, count]) => count));
  const items = rows.map(([label, count]) => {
    const item = element(
      "li",
      "",
      element("span", "", label),
      " ",
      element("b", "", number(count)),
    );
    item.style.setProperty("--share", count / most);
    return item;
  });
  byId("leaks").replaceChildren(...items);
}

function showVerdict({ verdict, low, high, floor }) {
  const banner = byId("verdict");
  // The announcement is made once. The figures beside it go on moving.
  if (banner.dataset.verdict !== String(verdict)) {
    banner.dataset.verdict = verdict;
    byId("verdict-word").textContent = isSettled(verdict)
      ? `The verdict is settled: ${verdict}.`
      : "";
  }
  banner.classList.toggle("settled", isSettled(verdict));
  if (!isSettled(verdict)) return;
  const bound =
    verdict === "pass"
      ? `at least ${percent(low, Math.floor)}`
      : `at most ${percent(high, Math.ceil)}`;
  byId("verdict-reason").textContent =
    `The detector masks ${bound} of the PII, and the floor is ${asGiven(floor)}. ` +
    "You can stop here.";
}
