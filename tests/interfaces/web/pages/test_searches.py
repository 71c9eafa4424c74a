from playwright.sync_api import expect

from calibrant.operations.audits import start_audit
from calibrant.operations.autorag import start_autorag_cycle
from tests.support.tuning import PRICE_LIST, PRICE_TESTS, plans


def stored_suite(team, workspace, docs, tests, scorer, chunk_size):
    call = team.session(workspace)
    documents = [{"name": name, "text": text} for name, text in docs.items()]
    call("POST collections/docs/documents", {"documents": documents})
    system = {"type": "rag", "documents": "collection:docs", "k": 1, "chunk_size": chunk_size}
    suite = {"name": "plans", "scorers": [scorer], "tests": tests, "systems": {"docs": system}}
    return call("POST suites", suite)["id"]


def test_a_search_shows_its_frontier_and_a_trial_is_applied(team, workspace, open_page, person):
    suite = stored_suite(team, workspace, *plans(), "context-hit", 50)
    options = {"trials": 3, "method": "grid", "max_context_chars": 400}
    search = start_autorag_cycle(team.operator(workspace), suite_id=suite, **options)
    assert "Apply<" not in person("viewer", "vi").get(f"/searches/{search.id}").text
    page = open_page("/searches")
    page.get_by_role("link", name=search.id).click()
    expect(page.get_by_text("A real gain")).to_be_visible()
    expect(page.locator(".frontier circle:has(title)")).to_have_count(4)
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("button.primary", has_text="Apply").click()
    expect(page.get_by_text("docs@2 is active.")).to_be_visible()
    page.goto("/searches")
    page.get_by_role("button", name="Search", exact=True).click()
    expect(page.get_by_text("Waiting for a worker.")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("cancelled")).to_be_visible()


def test_an_audit_shows_what_differs_as_text(team, workspace, person):
    docs = {
        "2023.md": PRICE_LIST.format(19) + " <b>Old</b>",
        "2026.md": PRICE_LIST.format(29) + " <b>New</b>",
    }
    suite = stored_suite(team, workspace, docs, PRICE_TESTS, "answer-match", 500)
    audit, viewer = start_audit(team.operator(workspace), suite=suite), person("viewer")
    assert audit.id in viewer.get("/audits").text
    shown = viewer.get(f"/audits/{audit.id}").text
    assert "<del>19</del>" in shown
    assert "<ins>29</ins>" in shown
    assert "<b>" not in shown


def test_a_remote_search_names_no_model_of_its_own(team, workspace):
    suite = stored_suite(team, workspace, *plans(10), "context-hit", 200)
    for vary in ({"retrieval": ["dense"]}, {"embedding": ["local:mine"]}, {"chunk_size": [10]}):
        body = {"suiteId": suite, "vary": vary}
        refusal = team.session(workspace)("POST auto-fix/autorag", body, status=400)
        assert refusal["error"]["field"].startswith("vary.")
