// One test, with each run's answers side by side. Text reaches the page only as text nodes.

const OUTCOMES = {
  passed: { label: "Passed", tone: "good", mark: "✓" },
  failed: { label: "Failed", tone: "bad", mark: "✗" },
  unscored: { label: "Unscored", tone: "warning" },
  error: { label: "Error", tone: "warning" },
  pending: { label: "Not finished", tone: "neutral" },
};
const QUESTION_IN_TITLE = 300;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const chip = (tone, text) => element("span", `chip ${tone}`, text);
const textBlock = (text) => element("div", "text", text);
const figure = (score) => score.toFixed(3);
const placeText = (doc, span) => [doc, span && `${span[0]}–${span[1]}`].filter(Boolean).join(" · ");
const systemName = (run) => element("span", `system series-${run.index % 6}`, run.name);
const folded = (title, content) => element("details", "", element("summary", "", title), content);

// Fields at their default are left out of the data.
function outcomeOf(result) {
  if (result.status === "scored") return result.passed ? "passed" : "failed";
  return result.status ?? "pending";
}

function meanScore(results) {
  const scores = results.filter((result) => result.score !== undefined);
  return scores.length ? scores.reduce((sum, each) => sum + each.score, 0) / scores.length : null;
}

// For repeats: their mean, marked as passed only if each one did.
function outcomeChip(results) {
  if (!results.length) return element("small", "", "not in this run");
  const outcomes = results.map(outcomeOf);
  const worst = ["failed", "error", "unscored", "pending"].find((kind) => outcomes.includes(kind));
  const { label, tone, mark } = OUTCOMES[worst ?? "passed"];
  const node = chip(tone, mark ? `${mark} ${figure(meanScore(results))}` : label);
  node.title = outcomes.map((kind) => OUTCOMES[kind].label).join(", ");
  return node;
}

function callText(call) {
  return `${call.name}(${call.arguments ? JSON.stringify(call.arguments) : ""})`;
}

function claimList(claims) {
  const items = claims.map((claim) =>
    element(
      "li",
      "",
      claim.holds ? chip("good", "holds") : chip("bad", "failed"),
      ` ${claim.text} `,
      claim.reasoning && element("small", "", claim.reasoning),
    ),
  );
  return element("ul", "claims", ...items);
}

function scoreView(key, score, run) {
  const threshold = run.thresholds[key];
  const verdict = score.status
    ? chip(score.status === "failed" ? "warning" : "neutral", score.status)
    : chip(score.score >= threshold - 1e-9 ? "good" : "bad", figure(score.score));
  const failed = (score.claims ?? []).filter((claim) => !claim.holds);
  const held = (score.claims ?? []).filter((claim) => claim.holds);
  const judge = score.judge && element("small", "", score.judge);
  return element(
    "div",
    "score",
    element("div", "heading", element("strong", "", key), judge, verdict),
    score.reasoning && textBlock(score.reasoning),
    failed.length && claimList(failed),
    held.length && folded(`Claims that hold (${held.length})`, claimList(held)),
    score.rawReply && folded("The judge's reply", element("code", "", textBlock(score.rawReply))),
  );
}

function contextsView(contexts) {
  if (!contexts.length) return element("small", "", "Retrieval found nothing.");
  const items = contexts.map(({ text, id, doc, span }) => {
    const source = [placeText(doc, span), id].filter(Boolean).join(" · ");
    return element("li", "", source && element("small", "", source), textBlock(text));
  });
  return folded(`Contexts (${contexts.length})`, element("ol", "", ...items));
}

function routeView(route) {
  const parts = [["Release", route.releaseSlugVersion], ["Index", route.ragVectorIndexId]];
  const known = parts.filter(([, value]) => value);
  return known.length && element("small", "route", known.map((part) => part.join(" ")).join(" · "));
}

function diagnosisView({ label, explanation }) {
  return element("div", "diagnosis", element("strong", "", label), explanation);
}

function resultView(result, run, repeats) {
  const { answer } = result;
  const title = result.repeat ? "" : systemName(run);
  const repeat = repeats > 1 && element("small", "", ` repeat ${(result.repeat ?? 0) + 1}`);
  const calls = (answer?.toolCalls ?? []).map((call) => element("code", "", `→ ${callText(call)}`));
  return element(
    "div",
    "result",
    element(
      "div",
      "heading",
      element("span", "", title, repeat),
      answer?.latencyMs >= 1 && element("small", "", `${Math.round(answer.latencyMs).toLocaleString("en")} ms`),
      result.refusal && chip("warning", "refusal"),
      answer?.truncated && chip("warning", "cut off"),
      outcomeChip([result]),
    ),
    result.references && element("small", "", `Graded against: ${result.references.join(" | ")}`),
    result.error && element("div", "text problem", result.error),
    answer && (answer.text ? textBlock(answer.text) : element("small", "", "No text.")),
    ...calls,
    result.diagnosis && diagnosisView(result.diagnosis),
    answer?.contexts && contextsView(answer.contexts),
    ...Object.entries(result.scores ?? {}).map(([key, score]) => scoreView(key, score, run)),
    answer?.route && routeView(answer.route),
  );
}

function testBody(test, runs) {
  const facts = [
    ["Question", test.question.length > QUESTION_IN_TITLE ? [test.question] : []],
    ["Expected", [...test.references, ...(test.expectRefusal ? ["A refusal"] : [])]],
    ["Expected calls", test.toolCalls?.length === 0 ? ["None"] : (test.toolCalls ?? []).map(callText)],
    ["Source", [placeText(test.doc, test.span), ...test.contextIds, ...test.passages].filter(Boolean)],
  ]
    .filter(([, texts]) => texts.length)
    .flatMap(([label, texts]) => [element("dt", "", label), element("dd", "", ...texts.map(textBlock))]);
  const answers = runs
    .filter((run) => test.results[run.index].length)
    .map((run) => {
      const results = test.results[run.index];
      return element("div", "answer", ...results.map((each) => resultView(each, run, results.length)));
    });
  return element("div", "body", facts.length && element("dl", "", ...facts), element("div", "columns", ...answers));
}

function changeChip([score, before]) {
  const [tone, word] = score < before ? ["bad", "regressed"] : ["good", "improved"];
  return chip(tone, `${word} ${figure(before)} → ${figure(score)}`);
}

function testCard(test, runs, change) {
  const long = test.question.length > QUESTION_IN_TITLE;
  const question = long ? `${test.question.slice(0, QUESTION_IN_TITLE)}…` : test.question;
  const diagnoses = new Set(test.results.flat().map((result) => result.diagnosis?.label));
  const labels = element(
    "span",
    "labels",
    change && changeChip(change),
    element("code", "", test.id),
    ...test.tags.map((tag) => element("span", "", `#${tag}`)),
    ...[...diagnoses].map((label) => label && chip("neutral", label)),
  );
  const outcomes = runs.map((run) =>
    element("span", "outcome", runs.length > 1 && systemName(run), outcomeChip(test.results[run.index])),
  );
  const summary = element(
    "summary",
    "",
    element("span", "title", element("span", "question", question), labels),
    element("span", "outcomes", ...outcomes),
  );
  return element("details", "test", summary, testBody(test, runs));
}
