from playwright.sync_api import expect


def test_inviting_someone_who_signs_in_by_the_link_until_it_is_revoked(open_page):
    page = open_page("/people")
    page.get_by_label("Name").fill(" ")
    page.get_by_label("Lasts for").fill("7")
    page.get_by_role("button", name="Make a link").click()
    expect(page.get_by_role("alert")).to_contain_text("1 to 200 printable characters")
    expect(page.get_by_label("Lasts for")).to_have_value("7")
    page.get_by_label("Name").fill("<b>Bo</b>")
    page.get_by_role("button", name="Make a link").click()
    link = page.get_by_label("Invitation link").input_value()
    expect(page.get_by_text("opens only on this machine")).to_be_visible()

    guest = open_page(link, role=None)
    expect(guest.locator(".account")).to_contain_text("<b>Bo</b> rater")
    assert "#" not in guest.url

    page.get_by_role("row", name="<b>Bo</b>").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("status")).to_have_text("The link for <b>Bo</b> no longer works.")
    guest.goto(link)
    expect(guest.get_by_role("alert")).to_contain_text("This link no longer works")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading")).to_have_text("Sign in with your link")
