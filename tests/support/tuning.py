"""Trials of the project's suite, under a task that the test itself holds."""

from contextlib import contextmanager

from calibrant.domain.record import Record
from calibrant.features.suites.loading import load_file
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import create_task
from calibrant.features.tuning.subject import cases_of, choose_subject
from calibrant.features.tuning.trials import Trials
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace


@contextmanager
def trials_in(folder, escrow_usd=10.0):
    """Gives the `Trials` of suite.yaml's one system, and the suite's tests."""
    with open_workspace() as workspace:
        caller = Caller(workspace, folder=folder)
        subject = choose_subject(caller, load_file(caller, folder / "suite.yaml", {}), None)
        stored = create_task(caller, "autofix", Record(), worst_case_usd=escrow_usd)
        workspace.tasks.begin_attempt(stored.task.id, "test")
        yield Trials(ActiveTask(caller, stored, "test"), subject), cases_of(workspace, subject)


def plans(count=30):
    """A document for each plan, in which the price stands apart from the words that find it."""
    docs, tests = {}, []
    for n in range(count):
        price = f"{100 + n} dollars"
        text = (
            f"The plan{n} tier suits growers in region{n}. It comes with daily reports and alerts. "
            f"Each month it costs {price} for one greenhouse."
        )
        docs[f"plan{n}.md"], start = text, text.index(price)
        source = {"doc": f"plan{n}.md", "span": [start, start + len(price)]}
        question = f"What is the price of plan{n} in region{n}?"
        tests.append({"id": f"t{n}", "question": question, "references": [price], **source})
    return docs, tests


def write_plans(project, count=30):
    docs, tests = plans(count)
    for name, text in docs.items():
        project.write(f"docs/{name}", text)
    project.write("tests.jsonl", tests)
    return tests


PRICE_LIST = (
    "The Starter plan costs {} dollars a month. "
    "It covers one greenhouse and up to ten sensors, with alerts by email."
)
PRICE_TESTS = [
    {"id": "price", "question": "What does the Starter plan cost?", "references": ["29"]}
]
