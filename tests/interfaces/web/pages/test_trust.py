from playwright.sync_api import expect


def test_a_run_is_signed_shared_read_without_an_account_and_withdrawn(team, workspace, open_page):
    team.furnish(workspace)
    page = open_page("/trust-runs", "editor")
    page.get_by_role("button", name="Sign it").click()
    expect(page.get_by_text("2 questions with their tags")).to_be_visible()
    page.get_by_role("button", name="Share it publicly").click()
    address = page.get_by_role("link", name="Open the page").get_attribute("href")

    outsider = open_page(address, None)
    expect(outsider.locator(".headline")).to_have_text("1.000")
    expect(outsider.get_by_role("article")).to_have_count(2)

    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_role("heading", name="It is private")).to_be_visible()
    assert outsider.reload().status == 404
