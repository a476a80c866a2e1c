"""The live page's form for the token."""

import pytest

from .browser import serve_function

pytestmark = [pytest.mark.linux, pytest.mark.browser]

REASON = "#login span"


@pytest.fixture
def server(serve_machine, tmp_path):
    (tmp_path / "token").write_text("first-secret\n")
    return serve_machine("155h", f"--token_file={tmp_path}/token")[1]


def paste(page, token):
    page.run("arguments[0].value = arguments[1]", page.find("#token"), token)
    page.find("#login button").click()


def only_refusals_were_logged(page):
    return all("status of 40" in error for error in page.errors())


def test_a_bad_token_gets_the_form_with_a_reason(page, server):
    page.load(f"http://{server.address}")
    page.wait(REASON, "needs a token")
    for token, reason in {
        "x" * 100_000: "at most 8192 characters, but this one has 100000",
        "first secret": "contains a space",
        "first–secret": "only ASCII",
        " ": "Enter the token",
        "x" * 8192: "The token was refused",
    }.items():
        paste(page, token)
        page.wait(REASON, reason)
        assert page.texts("main, #stale") == []
    page.driver.refresh()
    page.wait(REASON, "refused")

    paste(page, " first-secret ")
    page.wait("#processes", "whisper")
    page.driver.refresh()
    page.wait("#processes", "whisper")
    assert "secret" not in page.driver.current_url and page.texts("#login") == []
    assert only_refusals_were_logged(page)


def test_a_stored_token_that_is_too_long_gets_the_form(page, server):
    """Release 0.1.0 stored any token."""
    page.load(f"http://{server.address}")
    page.run("sessionStorage.setItem('accelstat token /', 'x'.repeat(20000))")
    page.driver.refresh()
    page.wait(REASON, "status 400. The token may be too long")
    paste(page, "first-secret")
    page.wait("#processes", "whisper")
    assert only_refusals_were_logged(page)


def test_the_reason_for_another_refusal_is_shown(page, server, cleanup):
    html = server.get("/").body
    refusal = 403, "text/plain", b"This route needs a valid client certificate.\n"
    address = serve_function(cleanup, lambda p: (200, "text/html", html) if p == "/" else refusal)
    page.load(f"http://{address}")
    page.wait("#stale", r"status 403 \(This route needs a valid client certificate\.\)")
    page.driver.get("about:blank")
    assert only_refusals_were_logged(page)
