#!/usr/bin/env python3
"""Ask a running docent questions, or with none, print what it says as it says it.

Usage: http_client.py [QUESTION...]     DOCENT_TOKEN holds its http.token, if it has one.
"""

import json
import os
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator
from typing import Any

ADDRESS = "http://127.0.0.1:7878"
HEADERS = {"Authorization": f"Bearer {os.environ.get('DOCENT_TOKEN', '')}"}
# A proxy from the environment would be shown the token.
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ask(words: str) -> Any:
    """The event that answers `words`. A refusal is an event too."""
    body = json.dumps({"text": words}).encode()
    try:
        return json.load(
            OPENER.open(urllib.request.Request(f"{ADDRESS}/v1/command", body, HEADERS))
        )
    except urllib.error.HTTPError as refusal:
        return json.load(refusal)


def events() -> Iterator[Any]:
    for line in OPENER.open(urllib.request.Request(f"{ADDRESS}/v1/events", headers=HEADERS)):
        if line.startswith(b"data: "):
            yield json.loads(line.removeprefix(b"data: "))


def sentence(event: Any) -> str:
    """Always pass these two marks on: people act on what they are told."""
    marks = "Earlier: " * event.get("stale", False) + "Possibly: " * event.get("unsure", False)
    return f"{marks}{event['text']}"


if __name__ == "__main__":
    for event in map(ask, sys.argv[1:]) if sys.argv[1:] else events():
        print(sentence(event), flush=True)
