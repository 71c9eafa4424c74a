// The rating desk. Cards are fetched ahead and verdicts sent behind, so that nothing waits.

import { drawCard, drawRubric, part } from "./card.js";
import { Outbox } from "./outbox.js";
import { send } from "./requests.js";

const FEWEST_IN_HAND = 10;
const RETRY_MS = 3000;
const DIALOGS = { c: "wrong-reference", f: "bad-question" };

const outbox = new Outbox(part("desk").dataset.rater);
const hand = [];
const done = [];
const nameOf = (card) => `${card.testResultId} ${card.scorerKey}`;
const dealt = new Set();
let answerCount = 0;
let ratedCount = 0;
let dealing = { state: "due" }; // Then "asking"; and "exhausted", or "failed" with a refusal.
let shown = null;

// Verdicts from an earlier visit may still be on their way.
for (const { address, body } of outbox.entries) {
  if (address === "/rate/undo") dealt.delete(nameOf(body));
  else if (address !== "/rate/feedback") dealt.add(nameOf(body));
}

// Time counts only while the card can be seen.
const stopwatch = {
  banked: 0,
  since: null,
  start(banked = 0) {
    Object.assign(this, { banked, since: document.hidden ? null : performance.now() });
  },
  get elapsed() {
    return this.banked + (this.since === null ? 0 : performance.now() - this.since);
  },
};

async function deal() {
  if (dealing.state !== "due" || hand.length >= FEWEST_IN_HAND) return;
  // The first count has to include what an earlier visit left unsent.
  if (!answerCount && outbox.entries.length && !outbox.obstacle) return;
  dealing = { state: "asking" };
  const stateBefore = [outbox.entries.length, done.length];
  try {
    const batch = await (await send(`/rate/cards${location.search}`)).json();
    const isSettled = stateBefore[0] === 0 && stateBefore[1] === done.length;
    const fresh = batch.items.filter((card) => !dealt.has(nameOf(card)));
    for (const card of fresh) {
      dealt.add(nameOf(card));
      hand.push({ ...card, rubric: batch.rubric });
    }
    if (!answerCount || (isSettled && !outbox.entries.length)) ratedCount = batch.ratedCount;
    answerCount = batch.answerCount;
    dealing = { state: isSettled && !hand.length ? "exhausted" : "due" };
    if (!isSettled && !hand.length && !outbox.entries.length) deal();
  } catch (refusal) {
    dealing = { state: "failed", refusal };
    if (refusal.status === 0 || refusal.status >= 500) setTimeout(dealAgain, RETRY_MS);
  }
  draw();
}

function dealAgain() {
  if (dealing.state !== "asking") dealing = { state: "due" };
  deal();
}

function restingWords() {
  if (dealing.state === "failed") return ["No more answers can be fetched", dealing.refusal.message];
  if (outbox.obstacle) return ["Waiting for the server", "More answers come as soon as it is back."];
  if (dealing.state !== "exhausted") return ["Fetching answers", ""];
  if (answerCount) return ["That was all of them. Thank you.", "Everything is saved. You can close this page."];
  return ["Nothing to rate yet", "Answers appear here once the team has run its questions. Come back later."];
}

function savingWords() {
  const { entries, obstacle } = outbox;
  if (!obstacle) return entries.length ? "Saving" : done.length ? "All saved" : "";
  const cause = obstacle.status ? obstacle.message : "No connection.";
  return `${cause} ${entries.length} kept on this device, to be sent later.`;
}

function draw() {
  const card = hand[0] ?? null;
  if (card && card !== shown) {
    if (card.rubric.version !== shown?.rubric.version) drawRubric(card.rubric);
    drawCard(card);
    stopwatch.start(card.durationMs);
    scrollTo(0, 0);
  }
  shown = card;
  for (const id of ["card", "verdict", "reason", "skip", "scale"]) part(id).hidden = !card;
  part("rest").hidden = Boolean(card);
  part("extras").hidden = !card && !done.length;
  part("undo").disabled = !done.length;
  [part("rest-title").textContent, part("rest-text").textContent] = restingWords();
  part("saving").textContent = savingWords();
  part("saving").className = outbox.obstacle ? "warning toned" : "quiet";

  const goal = Math.min(Number(part("desk").dataset.goal), answerCount);
  const enough = ratedCount >= goal && goal < answerCount;
  part("count").textContent = enough ? `${ratedCount} rated. That is enough; more still helps.` : `${ratedCount} of ${goal} rated`;
  Object.assign(part("progress"), { max: goal || 1, value: ratedCount });
  part("count").parentElement.hidden = !answerCount;
}

function subjectOf({ testResultId, scorerKey, rubricVersion }) {
  return { testResultId, scorerKey, shownRubricVersion: rubricVersion };
}

/** A score of null skips the card. */
function decide(score) {
  const reasoning = part("reason").value.trim() || null;
  const durationMs = Math.round(stopwatch.elapsed);
  const card = Object.assign(hand.shift(), { score, reasoning, durationMs });
  done.push(card);
  if (score === null) return outbox.add("/rate/skips", subjectOf(card));
  ratedCount += 1;
  outbox.add("/rate/ratings", { ...subjectOf(card), score, reasoning, durationMs });
}

function undo() {
  const card = done.pop();
  hand.unshift(card);
  if (card.score !== null) ratedCount -= 1;
  if (dealing.state === "exhausted") dealing = { state: "due" };
  outbox.add("/rate/undo", subjectOf(card));
}

const onOneLine = (text) => text.replace(/\s*[\r\n]\s*/g, " ");

/** One a line. A reference of several lines was shown on one, and if untouched is kept whole. */
function referencesIn(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return lines.map((line) => shown.references.find((each) => onOneLine(each) === line) ?? line);
}

function openDialog(dialog) {
  const form = dialog.firstElementChild;
  form.reset();
  if (form.references) form.references.value = shown.references.map(onOneLine).join("\n");
  dialog.showModal();
}

function sendFeedback({ target: form, submitter }) {
  if (submitter.value !== "send") return;
  const body = { testResultId: shown.testResultId, kind: form.parentElement.id };
  body.comment = form.comment.value.trim() || null;
  body.correctedQuestion = form.question?.value.trim() || null;
  body.correctedReferences = form.references && referencesIn(form.references.value);
  outbox.add("/rate/feedback", body);
  tell("Thank you. The team will see it. Now rate this answer, or skip it.", "good");
}

function tell(text, tone) {
  Object.assign(part("problem"), { textContent: text, className: `notice ${tone}`, hidden: false });
}

/** Whether the key means anything now. */
function press(key) {
  const level = shown?.rubric.levels[Number(key) - 1];
  if (key === "u" && done.length) undo();
  else if (!shown) return false;
  else if (level) decide(level.score);
  else if (key === "s") decide(null);
  else if (key === "r") part("reason").focus();
  else if (DIALOGS[key]) openDialog(part(DIALOGS[key]));
  else return false;
  if (part("problem").matches(".good")) part("problem").hidden = true;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (event.target === part("reason") && ["Enter", "Escape"].includes(event.key)) event.target.blur();
  const isTyping = event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // By place, since on some layouts a digit needs Shift.
  const key = event.code.match(/^(?:Digit|Numpad)([1-5])$/)?.[1] ?? event.key.toLowerCase();
  if (press(key)) event.preventDefault();
});

part("desk").addEventListener("click", (event) => {
  const button = event.target.closest("[data-key]");
  // The second half of a double click would rate a card unread.
  const isBounce = event.detail > 1 && button?.dataset.key !== "u";
  if (button && !isBounce) press(button.dataset.key);
});

for (const id of Object.values(DIALOGS)) part(id).addEventListener("submit", sendFeedback);
document.addEventListener("visibilitychange", () => stopwatch.start(stopwatch.elapsed));
addEventListener("online", dealAgain);
outbox.addEventListener("refused", ({ detail }) => tell(`One entry was not saved. ${detail.message}`, "bad"));
outbox.addEventListener("change", () => {
  draw();
  deal();
});
outbox.flush();
