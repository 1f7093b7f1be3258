#!/usr/bin/env python3
"""Time `docent report` over a drawn-up history of a million entries, and give its peak memory.

Usage: scripts/bench/report.py DOCENT FOLDER     The history, of about 500 MB, is written to FOLDER.
Every question in it is worded differently, which is the hardest case for memory.
"""

import datetime
import json
import random
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ENTRIES, SEGMENTS, WORKS = 1_000_000, 8, 2_000
OPENINGS = ["how much is", "who restored", "why did they paint", "where did you get", "how old is"]
SETTINGS = {f"vlm.setting_{number}": "a value" for number in range(8)}


def entry(number: int, chance: random.Random) -> dict[str, Any]:
    work = f"work-{chance.randrange(WORKS)}"
    event: dict[str, Any] = {"type": "exhibit", "id": number, "exhibit": work, "title": work}
    task = {"kind": "exhibit", "exhibit": work}
    if number % 2:
        question = f"{chance.choice(OPENINGS)} the thing in the corner of picture {number}"
        event = {"type": "cannot_tell", "reason": "not_visual", "question": question}
        task = {"kind": "fact", "exhibit": work, "about": work}
    when = datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(seconds=number)
    return {
        "version": 2,
        "entry": number,
        "run": "bench",
        "time": when.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "event": event | {"text": "A sentence of about the length that a curator would write."},
        "origin": {"task": task, "keyframes": [], "window": 0, "settings": SETTINGS},
    }


def main() -> None:
    docent, folder, chance = sys.argv[1], Path(sys.argv[2]), random.Random(0)
    for first in range(1, ENTRIES, ENTRIES // SEGMENTS):
        events = folder / f"segment-{first:012}" / "events.jsonl"
        if not events.exists():
            events.parent.mkdir(parents=True)
            with events.open("w") as lines:
                for number in range(first, first + ENTRIES // SEGMENTS):
                    print(json.dumps(entry(number, chance)), file=lines)
    began = time.monotonic()
    report = json.loads(subprocess.check_output([docent, "report", "--json", str(folder)]))
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{report['total']['events']} entries, {len(report['unanswered'])} groups")
    print(f"{time.monotonic() - began:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU")
    print(f"{used.ru_maxrss * 1024 / 1e6:.0f} MB at most")


if __name__ == "__main__":
    main()
