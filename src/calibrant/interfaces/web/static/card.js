// Drawing a rating card. All that it shows is set as text.

export const part = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const paragraphs = (texts, className = "text") => texts.map((text) => element("p", className, text));

export function drawCard(card) {
  part("question").textContent = card.question;
  part("answer").textContent = card.answer || (card.toolCalls.length ? "" : "(The answer is empty.)");
  const calls = card.toolCalls.map((call) => `${call.name} ${JSON.stringify(call.arguments ?? {})}`);
  Object.assign(part("tool-calls"), { textContent: calls.join("\n"), hidden: !calls.length });

  const none = card.expectRefusal ? "This question should be declined." : "None was given.";
  const references = card.references.length ? paragraphs(card.references) : paragraphs([none], "quiet");
  part("references").replaceChildren(...references);

  part("sources").hidden = !card.contexts.length;
  part("sources").firstElementChild.textContent = `Passages that were retrieved (${card.contexts.length})`;
  part("passages").replaceChildren(
    ...card.contexts.map(({ doc, text }) =>
      element("div", "inset", element("small", "", doc ?? ""), ...paragraphs([text])),
    ),
  );
  part("reason").value = card.reasoning ?? "";
  card.rubric.levels.forEach((level, number) => {
    part("levels").children[number].classList.toggle("undone", level.score === card.score);
  });
}

export function drawRubric({ question, guidance, levels }) {
  part("asked").textContent = question;
  part("guidance").replaceChildren(...paragraphs(guidance));
  levels.forEach(({ label, description }, number) => {
    const button = part("levels").children[number];
    button.querySelector("strong").textContent = label;
    button.querySelector("small").textContent = description;
  });
  const meanings = levels.flatMap((each) => [element("dt", "", each.label), element("dd", "", each.description)]);
  part("scale").lastElementChild.replaceChildren(...meanings);
}
