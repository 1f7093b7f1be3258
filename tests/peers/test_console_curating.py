"""Mending a venue in the console, and reading its history and its report, by keyboard alone."""

import datetime
import json
import shutil

from browsing import MARKUP, audit, draw, fill, press, reach
from conftest import ADDRESS, call, eventually, tell
from playwright.sync_api import expect
from test_console_exhibits import edit, open_exhibits, painting, stored


def start(docent, tmp_path, *settings):
    wall = draw(tmp_path / "wall.mp4", painting(2), "-t", "300", "-preset", "ultrafast")
    return docent(wall, "engine=scvc", "venue.editable=true", *settings)


def test_a_wrong_picture_is_found_removed_and_replaced(docent, page, tmp_path):
    venue = tmp_path / "venue"
    for seed, title in enumerate(["Adam", "Eve"], start=2):
        (venue / title).mkdir(parents=True)
        draw(venue / title / "front.png", painting(seed), "-frames:v", "1")
        (venue / title / "exhibit.toml").write_text('solid = false\n[de]\nlow = "Alt."\n')
    shutil.copy(venue / "Adam/front.png", venue / "Eve/wrong.png")
    start(docent, tmp_path, f"venue.dir={venue}")
    open_exhibits(page)
    verdict = page.locator("#verdict")
    press(page, "Check the view")
    expect(verdict).to_have_text("No exhibit is recognised in the present view.")
    press(page, "Check all exhibits")
    expect(page.locator("#checked")).to_contain_text("Faults in 2 exhibits")
    expect(page.locator("#exhibits li").first).to_contain_text("looks like a picture of Eve")

    edit(page, "Eve")
    expect(page.locator("#findings .bad")).to_contain_text("wrong.png looks like a picture of Adam")
    expect(page.get_by_alt_text("The picture wrong.png")).to_have_js_property("naturalHeight", 192)
    expect(page.get_by_label("Short text, in German")).to_have_value("Alt.")
    reach(page, page.get_by_role("button", name="Hear : Short text, in German"))
    page.keyboard.press("Enter")
    expect(page.locator("#verdict.bad")).to_contain_text("speaker is off")
    audit(page, "mending")

    reach(page, page.get_by_label("Remove wrong.png"))
    page.keyboard.press("Space")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Edit Eve")).to_be_focused()
    assert (venue / "Eve/wrong.png").exists()

    edit(page, "Eve")
    fill(page, "Usual text, in German", "Aus Eiche.")
    reach(page, page.get_by_label("Remove wrong.png"))
    page.keyboard.press("Space")
    press(page, "Save")
    expect(verdict).to_contain_text("Saved. Recognised: Adam, ahead.")
    expect(page.locator("#exhibits .bad")).to_have_count(0)
    assert stored(venue, "Eve")["de"] == {"low": "Alt.", "medium": "Aus Eiche."}

    # Chromium starts to report choosers only a moment after it is first asked to.
    page.on("filechooser", lambda _: None)
    reach(page, page.get_by_role("button", name="Replace front.png"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    chooser.value.set_files(draw(tmp_path / "new.png", painting(7), "-frames:v", "1"))
    expect(page.get_by_label("Remove front.png")).to_be_checked()
    press(page, "Save")
    expect(page.locator("#pictures li")).to_have_text(
        ["Remove photograph.pngReplace photograph.png"]
    )
    kept = sorted(path.name for path in (venue / ".removed").glob("*.png"))
    assert kept == ["Eve-front.png", "Eve-wrong.png"]
    for path in ("Eve/exhibit.toml", "Eve/..%2FAdam%2Ffront.png", ".removed/Eve-front.png"):
        assert call(f"/v1/thumbnails/{path}").status == 404


def test_one_exhibit_is_found_among_two_thousand(docent, page, tmp_path):
    venue = tmp_path / "venue"
    for number in range(2000):
        (venue / f"{number:04}").mkdir(parents=True)
        maker = "Albrecht Dürer" if number == 1234 else "Ada Byrne"
        label = f'title = "Study {number}"\nmaker = "{maker}"\n'
        (venue / f"{number:04}/exhibit.toml").write_text(label)
    start(docent, tmp_path, f"venue.dir={venue}")
    page.goto(ADDRESS)
    press(page, "Exhibits")
    expect(page.locator("#listed")).to_have_text("1 to 10 of 2,000 exhibits.")
    press(page, "Next")
    expect(page.locator("#exhibits li").first).to_contain_text("Study 10")

    fill(page, "Find an exhibit", "durer study")
    expect(page.locator("#exhibits li")).to_have_count(1)
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Title")).to_have_value("Study 1234")
    fill(page, "Room", "Room 7")
    press(page, "Save")
    expect(page.locator("#verdict")).to_contain_text("Saved.")
    assert (
        tell("anything by durer")["text"] == "In Room 7 you will find Study 1234 by Albrecht Dürer."
    )


def test_the_history_pages_both_ways_and_the_report_shows_words_as_text(docent, page, tmp_path):
    segment = tmp_path / "history/segment-000000000001"
    segment.mkdir(parents=True)
    began = datetime.datetime.now(datetime.UTC).replace(second=0) - datetime.timedelta(hours=2)
    refusal = {"type": "cannot_tell", "reason": "not_visual", "question": MARKUP}
    with (segment / "events.jsonl").open("w") as lines:
        for number in range(1, 101):
            event = refusal if number % 2 else {"type": "status", "state": "reloaded"}
            time = (began + datetime.timedelta(minutes=number)).strftime("%Y-%m-%dT%H:%M:%SZ")
            entry = {"version": 2, "entry": number, "run": "old", "time": time}
            print(json.dumps(entry | {"event": event | {"text": f"Said {number}."}}), file=lines)
    start(docent, tmp_path, f"history.dir={segment.parent}")
    eventually(lambda: call("/v1/caption").status == 200)
    page.goto(ADDRESS)
    press(page, "History")
    note = page.locator("#history-note")
    expect(note).to_contain_text("Entries")
    local = (began + datetime.timedelta(minutes=21)).astimezone()
    page.get_by_label("From this time").fill(local.strftime("%Y-%m-%dT%H:%M"))
    for button, shown in [("Go", "59 to 21"), ("Older", "19 to 1"), ("Newer", "59 to 21")]:
        press(page, button)
        expect(note).to_have_text(f"Entries {shown}.")

    press(page, "Report")
    expect(page.locator("#report-note")).to_contain_text(
        "Questions: 50, of which 50 got no answer."
    )
    expect(page.locator("#tables td").first).to_have_text(MARKUP)
    assert page.locator("main b, img[src=x]").count() == 0
    audit(page, "report")
    with page.expect_download() as download:
        press(page, "Save as a page")
    assert "&lt;b&gt;bold" in download.value.path().read_text()
