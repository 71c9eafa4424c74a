// Filters and pages the tests. Only one page is ever in the document, however large the runs.

const PAGE_SIZE = 25;
const TYPING_PAUSE_MS = 120;

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");

// The blocks are written by html_data.py.
function readData() {
  const blocks = [...document.querySelectorAll('script[type="application/json"]')];
  const head = JSON.parse(blocks.shift().textContent);
  const runs = head.runs.map((run, index) => ({ ...run, index }));
  const tests = [];
  for (const block of blocks) {
    const data = JSON.parse(block.textContent);
    for (const test of data.tests) tests.push({ ...test, results: runs.map(() => []) });
    for (const [index, result, references] of data.results) {
      if (result.diagnosis) result.diagnosis.label = head.diagnoses[result.diagnosis.kind];
      tests[index].results[data.run].push(references ? { ...result, references } : result);
    }
    block.remove();
  }
  return { runs, tests, diagnoses: head.diagnoses, changes: head.changes.map((changed) => new Map(changed)) };
}

const { runs, tests, diagnoses, changes } = readData();
const form = byId("filters");
const filters = form.elements;
const view = { matches: [], page: 0, expanded: false };

const changeOf = (test) => changes[filters.comparison.value]?.get(test.id);
const resultsOf = (test) => (filters.run.value ? test.results[filters.run.value] : test.results.flat());
const kindsOf = (result) => [outcomeOf(result), result.refusal && "refusal", result.answer?.truncated && "truncated"];

function searchText(test) {
  test.searchText ??= [
    test.id,
    test.question,
    ...test.references,
    ...test.results.flat().flatMap((result) => [
      result.answer?.text,
      result.error,
      result.diagnosis?.explanation,
      ...Object.values(result.scores ?? {}).map((score) => score.reasoning),
    ]),
  ]
    .join("\n")
    .toLowerCase();
  return test.searchText;
}

function loss(test) {
  const change = changeOf(test);
  return change ? change[1] - change[0] : 0;
}

function matching() {
  const { outcome, diagnosis, tag, change } = Object.fromEntries(new FormData(form));
  const words = filters.text.value.toLowerCase().split(/\s+/).filter(Boolean);
  return tests.filter(
    (test) =>
      resultsOf(test).some((result) => !outcome || kindsOf(result).includes(outcome)) &&
      (!diagnosis || resultsOf(test).some((result) => result.diagnosis?.kind === diagnosis)) &&
      (!tag || test.tags.includes(tag)) &&
      (!change || (change === "regressed" ? loss(test) > 0 : loss(test) < 0)) &&
      words.every((word) => searchText(test).includes(word)),
  );
}

// Regressions by size, then whatever did not pass by score, then the rest.
function worstFirst(found) {
  const keyed = found.map((test) => {
    const results = resultsOf(test).filter((result) => outcomeOf(result) !== "pending");
    const passed = results.every((result) => result.passed);
    return { test, loss: Math.max(loss(test), 0), passed, score: meanScore(results) ?? (passed ? 2 : 0) };
  });
  keyed.sort((a, b) => b.loss - a.loss || a.passed - b.passed || a.score - b.score);
  return keyed.map(({ test }) => test);
}

function showPage(page) {
  const total = view.matches.length;
  const pages = Math.ceil(total / PAGE_SIZE);
  const first = page * PAGE_SIZE;
  const cards = view.matches.slice(first, first + PAGE_SIZE).map((test, position) => {
    const card = testCard(test, runs, changeOf(test));
    card.open = view.expanded || position === 0;
    return card;
  });
  view.page = page;
  byId("rows").replaceChildren(...(total ? cards : [element("p", "empty", "No test matches.")]));
  const range = pages > 1 ? `, showing ${number(first + 1)} to ${number(first + cards.length)}` : "";
  byId("shown").textContent = `${number(total)} of ${number(tests.length)} tests${range}`;
  byId("page").textContent = `Page ${number(page + 1)} of ${number(pages)}`;
  byId("pager").hidden = pages < 2;
  // Not `disabled`, which would drop the keyboard's focus on reaching the last page.
  byId("previous").setAttribute("aria-disabled", page === 0);
  byId("next").setAttribute("aria-disabled", page === pages - 1);
}

function applyFilters() {
  view.matches = filters.order.value === "worst" ? worstFirst(matching()) : matching();
  showPage(0);
}

function turnPage(step) {
  const page = view.page + step;
  if (page < 0 || page * PAGE_SIZE >= view.matches.length) return;
  showPage(page);
  byId("tests").scrollIntoView();
}

function toggleExpanded() {
  view.expanded = !view.expanded;
  byId("expand").textContent = view.expanded ? "Collapse all" : "Expand all";
  for (const card of document.querySelectorAll(".test")) card.open = view.expanded;
}

function showDiagnosed({ diagnosis, run }) {
  form.reset();
  filters.diagnosis.value = diagnosis;
  filters.run.value = run;
}

function fillChoices() {
  const labels = Object.entries(OUTCOMES).map(([kind, { label }]) => [kind, label]);
  for (const [kind, label] of [...labels, ["refusal", "Refusal"], ["truncated", "Cut off"]]) {
    filters.outcome.add(new Option(label, kind));
  }
  const met = new Set(tests.flatMap((test) => test.results.flat().map((result) => result.diagnosis?.kind)));
  for (const [kind, label] of Object.entries(diagnoses)) {
    if (met.has(kind)) filters.diagnosis.add(new Option(label, kind));
  }
  for (const tag of [...new Set(tests.flatMap((test) => test.tags))].sort()) {
    filters.tag.add(new Option(tag, tag));
  }
}

let typing;
form.addEventListener("input", (event) => {
  clearTimeout(typing);
  if (event.target === filters.text) typing = setTimeout(applyFilters, TYPING_PAUSE_MS);
  else applyFilters();
});
form.addEventListener("submit", (event) => event.preventDefault());
// The event comes before the fields are cleared.
form.addEventListener("reset", () => setTimeout(applyFilters));
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
byId("expand").addEventListener("click", toggleExpanded);
for (const link of document.querySelectorAll("[data-diagnosis]")) {
  link.addEventListener("click", () => showDiagnosed(link.dataset));
}

fillChoices();
applyFilters();
form.hidden = byId("list").hidden = false;
