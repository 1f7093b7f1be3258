"""The console, in Chromium. SCREENSHOTS names a folder to keep pictures of it in."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ADDRESS, ENGINE, NAMES_THE_BIRD, call, eventually, status
from playwright.sync_api import expect, sync_playwright

# The last is a phone at 200% zoom.
SIZES = {"robot": (1280, 800), "phone": (320, 640), "zoomed": (180, 370)}
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
with_vlm = pytest.mark.skipif(ENGINE != "vlm", reason="the hub refuses SmolVLM2")
expect.set_options(timeout=90_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context().new_page()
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


def reach(page, control):
    """With the keyboard alone, as is all that these tests do."""
    for _ in range(60):
        if control.evaluate("it => it === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {control}")


def press(page, name):
    reach(page, page.locator("button, summary").and_(page.get_by_text(name, exact=True)).first)
    page.keyboard.press("Enter")


def fill(page, label, text):
    reach(page, page.get_by_label(label))
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(text)


def ask(page, words):
    fill(page, "Ask, or name a thing", words)
    page.keyboard.press("Enter")


def draw(path, graph, *flags):
    subprocess.check_call(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", graph, *flags, path])
    return str(path)


def painting(seed):
    shades = [
        f"{c}='255*mod(abs(sin(X*12.9+Y*78.2+{seed}+{at})*43758),1)'" for at, c in enumerate("rgb")
    ]
    return f"nullsrc=s=32x24:r=1,format=gbrp,geq={':'.join(shades)},scale=640:480:flags=bicubic"


def test_levels_questions_and_stop(docent, still, page):
    docent(still)
    page.goto(ADDRESS)
    caption, answer = page.locator("#caption[aria-live=polite]"), page.locator("#answer")
    expect(caption).to_contain_text(re.compile(NAMES_THE_BIRD))
    first = caption.inner_text()
    side = 384 if ENGINE == "vlm" else 224
    eventually(lambda: page.locator("#picture").evaluate("it => it.naturalHeight") == side)
    expect(page.locator("#parts dd:visible")).to_have_text(["On", "OK", "off", "off", "CPU"])
    expect(page.locator("details:visible")).to_have_count(0)

    ask(page, "is it safe")
    expect(answer).to_contain_text("I can't judge what is safe")
    for level in ("Low", "High"):
        press(page, level)
        expect(page.get_by_role("button", pressed=True)).to_have_text(level)
    expect(page.locator("#earlier li")).to_have_count(2)
    expect(page.locator("#earlier li").last).to_contain_text(first)
    expect(answer).to_contain_text("I can't judge what is safe")
    press(page, "Auto")
    expect(page.get_by_role("button", pressed=True)).to_have_text("Auto")
    if ENGINE == "vlm":
        ask(page, "a bus")
        expect(answer).to_have_text("I don't see a bus.")
    audit(page, "narrating")

    ask(page, "the bird")
    expect(caption).to_contain_text("The bird ")
    press(page, "Stop")
    expect(page.locator("#stop")).to_have_attribute("aria-pressed", "true")
    assert status()["stopped"]
    press(page, "Start")
    expect(page.locator("#stop")).to_have_attribute("aria-pressed", "false")
    page.keyboard.press("Escape")
    eventually(lambda: status()["stopped"])


def test_a_found_thing_is_marked_and_the_watches_are_listed(docent, cat, page):
    docent(cat, "engine=scvc")
    page.goto(ADDRESS)
    expect(page.locator("#picture")).to_be_visible()
    ask(page, "where is the cat")
    marked = page.get_by_role("img", name="Marked on the picture: cat")
    expect(marked).to_be_visible()
    yellow = """it => it.getContext("2d").getImageData(0, 0, it.width, it.height).data
        .filter((red, at, all) => at % 4 == 0 && red == 255 && all[at + 2] == 0).length"""
    assert marked.evaluate(yellow) > 1000

    ask(page, "tell me when you see a cat")
    expect(marked).to_be_hidden()
    expect(page.locator("#watches li")).to_have_text(["a cat"])
    expect(page.locator("#sighting")).to_contain_text("A cat, ")
    ask(page, "how many cats are there")
    expect(marked).to_be_visible()
    audit(page, "found")
    press(page, "Stop watching")
    expect(page.locator("#watching")).to_be_hidden()
    expect(page.get_by_label("Ask, or name a thing")).to_be_focused()


@with_vlm
def test_read_text_is_large(docent, page, tmp_path):
    sign = "drawtext=text='FIRE EXIT':x=300:y=300:fontsize=110:box=1:boxborderw=50"
    wall = f"color=tan:s=1280x720:d=600:r=0.2,drawbox=40:200:160:520:teal:fill,{sign}"
    docent(draw(tmp_path / "sign.mp4", wall, "-preset", "ultrafast"))
    page.goto(ADDRESS)
    ask(page, "what does it say")
    expect(page.locator("#answer")).to_contain_text("fire exit", ignore_case=True)
    size = "it => parseFloat(getComputedStyle(it).fontSize)"
    assert page.locator("#answer").evaluate(size) > 1.5 * page.locator("#caption").evaluate(size)
    audit(page, "read")


def test_the_token_is_asked_for_or_taken_from_the_address(docent, still, page):
    first = docent(still, "engine=scvc", "http.token=sesame")
    page.goto(ADDRESS)
    expect(page.get_by_label("Access token")).to_be_focused()
    audit(page, "locked")
    for typed, said in (("wrong", "That token is not right."), ("sesame", "")):
        fill(page, "Access token", typed)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text(said)
    expect(page.locator("#caption")).not_to_be_empty()

    first.kill()
    expect(page.get_by_role("alert")).to_contain_text("connection to docent is lost")
    expect(page.locator("#caption")).to_be_empty()
    expect(page.locator("#picture")).to_be_hidden()
    press(page, "Describe")
    expect(page.locator("#note")).to_have_text("Describe: That did not reach docent.")
    docent(still, "engine=scvc", "http.token=a<b#+/=50%")
    expect(page.get_by_role("alert")).to_have_text("That token is not right.")
    page.evaluate("location.hash = '#token=a%3Cb%23+%2F=50%'")
    expect(page.locator("#caption")).not_to_be_empty()
    assert page.url == f"{ADDRESS}/"


def test_a_page_that_slept_through_a_restart_shows_the_present_caption(
    docent, still, page, tmp_path
):
    first = docent(still, "engine=scvc")
    page.clock.install()
    page.goto(ADDRESS)
    expect(page.locator("#caption")).not_to_be_empty()
    old = page.locator("#caption").inner_text()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    page.wait_for_timeout(500)
    first.kill()
    first.wait()
    docent(draw(tmp_path / "bars.mp4", "smptebars=d=600:r=1"), "engine=scvc")
    new = eventually(
        lambda: json.load(call("/v1/caption")) if call("/v1/caption").status == 200 else None
    )
    assert new["id"] == 1 and page.locator("#caption").inner_text() == old != new["text"]
    page.clock.resume()
    expect(page.locator("#caption")).to_have_text(new["text"])


def test_a_fault_is_in_sight_and_answers_the_controls_and_stopped_outlasts_it(docent, page):
    daemon = docent("gst:videotestsrc is-live=true ! video/x-raw,framerate=5/1", "engine=scvc")
    page.goto(ADDRESS)
    expect(page.locator("#caption")).not_to_be_empty()
    press(page, "Stop")
    camera = subprocess.check_output(["pgrep", "-P", str(daemon.pid), "gst-launch"])
    os.kill(int(camera), signal.SIGSTOP)
    expect(page.locator("#camera dd")).to_have_text("lost")
    expect(page.locator("#camera dd")).to_have_text("OK")
    expect(page.locator("#narration dd")).to_have_text("Stopped")
    expect(page.locator("#now-title")).to_contain_text("narration is stopped")

    daemon.kill()
    daemon.wait()
    docent("/dev/v4l/by-id/absent", "engine=scvc")
    lost = "The camera is not sending pictures."
    expect(page.get_by_role("alert")).to_have_text(lost)
    page.set_viewport_size({"width": 320, "height": 480})
    press(page, "Describe")
    expect(page.locator("#note")).to_have_text(f"Describe: {lost}")
    ask(page, "where is the door")
    expect(page.locator("#answer")).to_have_text(lost)
    assert page.evaluate("scrollY") > 200
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    audit(page, "lost")


def test_stop_works_with_eight_tabs_open(docent, still, page):
    docent(still, "engine=scvc")
    for tab in [*(page.context.new_page() for _ in range(7)), page]:
        tab.goto(ADDRESS)
        expect(tab.locator("#caption")).not_to_be_empty()
    press(page, "Stop")
    eventually(lambda: status()["stopped"])


def test_a_curator_adds_and_edits_exhibits_and_markup_stays_text(docent, page, tmp_path):
    wall, venue = draw(tmp_path / "wall.mp4", painting(1), "-t", "600"), tmp_path / "venue"
    settings = ["engine=scvc", f"venue.dir={venue}", f"history.dir={tmp_path}/history"]
    daemon = docent(wall, *settings, "venue.editable=true")
    page.goto(ADDRESS)
    verdict = page.locator("#verdict")
    expect(page.locator("#caption")).not_to_be_empty()
    press(page, "Exhibits")
    expect(verdict).to_have_text("There are no exhibits yet.")

    press(page, "New exhibit")
    for label, text in (("Name of", "reef"), ("Title", MARKUP), ("Usual text", MARKUP)):
        fill(page, label, text)
    press(page, "Save")
    expect(verdict).to_contain_text("needs a photograph")
    reach(page, page.get_by_label("Add the present view"))
    page.keyboard.press("Space")
    press(page, "Save")
    expect(verdict).to_have_text(f"Saved. Recognised: {MARKUP}, ahead.")
    expect(page.locator("#caption")).to_have_text(MARKUP)

    press(page, "New exhibit")
    fill(page, "Name of", "dunes")
    reach(page, page.get_by_label("Add a photograph"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files(draw(tmp_path / "dunes.png", painting(7), "-frames:v", "1"))
    press(page, "Save")
    expect(verdict).to_contain_text("This exhibit is not recognised in the present view.")
    expect(page.locator("#exhibits li")).to_contain_text(["dunes", MARKUP])

    reach(page, page.get_by_role("button", name=f"Edit {MARKUP}"))
    page.keyboard.press("Enter")
    expect(page.get_by_label("Usual text")).to_have_value(MARKUP)
    fill(page, "Facts", "Anna Atkins painted it in 1843.\n\nIt weighs two kilos.")
    press(page, "Save")
    expect(page.locator("#exhibits li").last).to_contain_text("2 facts")
    ask(page, "who painted it")
    expect(page.locator("#answer")).to_have_text("Anna Atkins painted it in 1843.")
    press(page, "Describe")
    expect(page.locator("#caption")).to_have_text(MARKUP)

    press(page, "History")
    newest = page.locator("#entries li").first
    expect(newest).to_contain_text(MARKUP)
    expect(newest.get_by_role("img")).to_have_js_property("naturalWidth", 640)
    assert page.locator("main b, img[src=x]").count() == 0
    audit(page, "curating")

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Remove")
    expect(page.locator("#exhibits li")).to_have_count(1)
    assert (venue / ".removed/reef/view.jpg").exists()

    daemon.kill()
    daemon.wait()
    docent(wall, *settings)
    expect(page.locator("#read-only")).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Edit|New exhibit"))).to_have_count(0)
