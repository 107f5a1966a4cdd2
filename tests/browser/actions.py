"""What a user does to a page."""

from playwright.sync_api import expect


def expect_state(page, state):
    expect(page.locator("#state .badge")).to_have_text(state)


def click(page, name, role="button"):
    """And wait for the page that it leads to."""
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def fill(page, **texts):
    """By the fields' names, unfolding whatever hides them."""
    for name, text in texts.items():
        unfolded(page.locator(f"#{name}")).fill(str(text))


def unfolded(field):
    field.evaluate("field => field.closest('details')?.setAttribute('open', '')")
    return field


def values(page, *names):
    return {name: page.locator(f"#{name}").input_value() for name in names}


def click_twice(page, name):
    """As a double click that is slow enough for both requests to reach the server."""
    button = page.get_by_role("button", name=name, exact=True)
    with page.expect_navigation():
        button.evaluate("""button => {
            const body = new URLSearchParams(new FormData(button.form, button));
            fetch(button.form.action, { method: "POST", body, keepalive: true, redirect: "manual" })
                .then(() => button.click());
        }""")
