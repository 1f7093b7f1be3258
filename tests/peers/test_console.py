"""The console, in Chromium. SCREENSHOTS names a folder to keep pictures of it in."""

import os
import re
import shutil
from pathlib import Path

import pytest
from conftest import ADDRESS, ENGINE, NAMES_THE_BIRD, call, eventually, status
from playwright.sync_api import expect, sync_playwright

SIZES = {"robot": (1280, 800), "phone": (360, 740)}
expect.set_options(timeout=90_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda sent: (
                sent.url.removeprefix("blob:").startswith(ADDRESS) or faults.append(sent.url)
            ),
        )
        yield page
        assert faults == []


def audit(page, name):
    page.evaluate(Path(os.environ["AXE"]).read_text())
    for size, (width, height) in SIZES.items():
        for scheme in ("dark", "light"):
            page.set_viewport_size({"width": width, "height": height})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("axe.run({preload: false})")["violations"] == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=f"{folder}/{name}-{size}-{scheme}.png", full_page=True)


def press(page, name):
    """With the keyboard alone."""
    for _ in range(20):
        if page.get_by_role("button", name=name).evaluate("it => it === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}")


def ask(page, words):
    page.get_by_label("Ask, or name a thing").fill(words)
    page.keyboard.press("Enter")


def test_it_works_by_keyboard_and_passes_axe(docent, still, page):
    docent(still)
    page.goto(ADDRESS)
    caption, note = page.locator("#caption[aria-live=polite]"), page.locator("#note")
    expect(caption).to_contain_text(re.compile(NAMES_THE_BIRD))
    first = caption.inner_text()
    side = 384 if ENGINE == "vlm" else 224
    eventually(lambda: page.get_by_role("img").evaluate("it => it.naturalHeight") == side)
    expect(page.locator("#parts dd")).to_have_text(["OK", "off", "off", "CPU"])

    for level in ("Low", "High"):
        press(page, level)
        expect(page.get_by_role("button", pressed=True)).to_have_text(level)
    expect(page.locator("#earlier li")).to_have_count(2)
    expect(page.locator("#earlier li").last).to_contain_text(first)
    if ENGINE == "vlm":
        ask(page, "a bus")
        expect(note).to_have_text("I don't see a bus.")
    ask(page, "is it safe")
    expect(note).to_contain_text("I can't judge what is safe")
    audit(page, "narrating")

    ask(page, "the bird")
    expect(caption).to_contain_text("The bird ")
    press(page, "Stop")
    expect(note).to_have_text("Stopped.")
    assert status()["stopped"]
    press(page, "Start")
    eventually(lambda: not status()["stopped"])
    page.keyboard.press("Escape")
    eventually(lambda: status()["stopped"])


def test_it_asks_for_the_token_and_reconnects_and_shows_no_old_caption(docent, still, page):
    first = docent(still, "engine=scvc", "http.token=sesame")
    page.goto(ADDRESS)
    expect(page.get_by_label("Access token")).to_be_focused()
    audit(page, "locked")
    for typed, said in (("wrong", "That token is not right."), ("sesame", "")):
        page.get_by_label("Access token").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text(said)
    expect(page.locator("#caption")).not_to_be_empty()

    first.kill()
    expect(page.get_by_role("alert")).to_contain_text("connection to docent is lost")
    expect(page.locator("#caption")).to_be_empty()
    expect(page.locator("#picture")).to_be_hidden()
    second = docent("/dev/v4l/by-id/absent", "engine=scvc", "http.token=sesame")
    expect(page.get_by_role("alert")).to_have_text("The camera is not sending pictures.")
    audit(page, "lost")

    second.kill()
    second.wait()
    docent(still, "engine=scvc", "http.token=other")
    page.goto("about:blank")
    page.goto(f"{ADDRESS}/#token=other")
    expect(page.locator("#caption")).not_to_be_empty()
    assert page.url == f"{ADDRESS}/"


def test_markup_stays_text(docent, still, page):
    docent(still, "engine=scvc")
    markup = "<img src=x onerror=alert(1)><b>bold</b>"
    page.goto(ADDRESS)
    expect(page.locator("#caption")).not_to_be_empty()
    ask(page, "a <b>zorblax</b>")
    expect(page.locator("#note")).to_contain_text("I don't know the word")

    # No engine writes markup, so it is put into the real answers on their way.
    def spoil(route):
        event = route.fetch().json()
        route.fulfill(json=event | {"text": f"{markup} {event['id']}", "id": -event["id"]})

    page.route("**/v1/caption", spoil)
    expect(page.locator("#caption")).to_contain_text(markup)
    call("/v1/command", "more")
    expect(page.locator("#earlier")).to_contain_text(markup)
    assert page.locator("main b, img[src=x]").count() == 0
    page.unroute_all(behavior="ignoreErrors")
