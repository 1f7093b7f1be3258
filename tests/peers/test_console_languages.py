"""The console in the browser's language."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from browsing import MARKUP, fill, photograph, press
from conftest import ADDRESS
from playwright.sync_api import expect

ROOT = Path(__file__).resolve().parents[2]
CONSOLE = ROOT / "src/link/http/console"
TRANSLATED = re.compile(r'\bt\("([^"]+)"|\bcounted\([^"\n]+, "([^"]+)", "([^"]+)"\)')
# A literal that starts as a sentence does is taken to be for a reader, unless it is one of these.
NOT_SHOWN = {"Escape", "Bearer ${token}"}


class StaticTexts(HTMLParser):
    """The texts of a page that words.js looks up."""

    def __init__(self, html):
        super().__init__()
        self.texts, self.is_exempt = set(), False
        self.feed(html[html.index("<body>") :])

    def handle_starttag(self, tag, attrs):
        self.is_exempt = ("translate", "no") in attrs
        shown = ("aria-label", "placeholder", "title", "alt")
        self.texts |= {value for name, value in attrs if name in shown}

    def handle_endtag(self, tag):
        self.is_exempt = False

    def handle_data(self, data):
        if not self.is_exempt and any(map(str.isalpha, data)):
            self.texts.add(data.strip())


def console_texts():
    texts = StaticTexts((CONSOLE / "index.html").read_text()).texts
    for script in CONSOLE.glob("*.js"):
        code = re.sub(r"(?m)^\s*//.*", "", script.read_text())
        texts |= {text for found in TRANSLATED.findall(code) for text in found if text}
        rest = TRANSLATED.sub("", code)
        assert set(re.findall(r'["`]([A-Z][a-z][^"`]*)["`]', rest)) <= NOT_SHOWN, script.name
        assert script.name == "words.js" or not re.search(r"\b(t|counted)\(", rest), script.name
    return texts


def placeholders(text):
    return sorted(re.findall(r"\{\w+\}", text))


@pytest.mark.parametrize("language", ["de", "fr", "es", "it"])
def test_a_pack_has_all_of_the_consoles_texts_and_no_others(language):
    words = json.loads((ROOT / "languages" / language / "console.json").read_text())
    assert set(words) == console_texts()
    for text, translation in words.items():
        assert translation.strip() and placeholders(translation) == placeholders(text), text


def test_a_german_browser_gets_a_german_console(docent, still, page):
    docent(still, "engine=scvc")
    small = {"width": 320, "height": 640}
    page = page.context.browser.new_context(locale="de-DE", viewport=small).new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(ADDRESS)
    expect(page.locator("html")).to_have_attribute("lang", "de")
    expect(page.get_by_role("group", name="Ausführlichkeit")).to_contain_text("Mittel")
    expect(page.locator("#microphone > *")).to_have_text(["Mikrofon", "aus"])
    expect(page.locator("#caption")).not_to_be_empty()

    # A typed question names no language, and its answer is marked with the event's own.
    question = f"my father has collapsed, get help {MARKUP}"
    fill(page, "Fragen Sie oder nennen Sie einen Gegenstand", question)
    with page.expect_request("**/v1/command") as sent:
        page.keyboard.press("Enter")
    assert "language" not in sent.value.post_data_json
    expect(page.locator("#answer")).to_contain_text("I can't call anyone.")
    expect(page.locator("#answer")).to_have_attribute("lang", "en")
    expect(page.locator("#question")).to_have_text(f"Antwort auf „{question}“")
    expect(page.locator("#alerts [lang=en]")).to_have_text(question)
    expect(page.locator("main b, img[src=x]")).to_have_count(0)

    with page.expect_request("**/v1/command") as sent:
        press(page, "Stopp")
    assert {"text": "stop", "language": "de"}.items() <= sent.value.post_data_json.items()
    expect(page.locator("#narration dd")).to_have_text("Angehalten")
    assert page.evaluate("document.documentElement.scrollWidth") <= small["width"]
    photograph(page, "german", full_page=True)

    page.route("**/words.json", lambda route: route.abort())
    page.reload()
    expect(page.locator("#narration > *")).to_have_text(["Narration", "Stopped"])
    expect(page.locator("html")).to_have_attribute("lang", "en")
    assert faults == []
