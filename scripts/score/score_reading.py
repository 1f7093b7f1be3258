"""How much of a text is read and how fast, beside rapidocr; what is answered from it; and whether text is invented."""

import calendar
import json
import re
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from asking import ROOT, Row, Run, rate, report
from probes import lines


def bag(text: str) -> Counter[str]:
    return Counter(re.findall(r"[a-z0-9]+", text.lower()))


def rows_of(run: Run, name: str) -> list[Row]:
    rows = (
        run.rows("signs/signs.jsonl")
        if name == "signs"
        else run.half(lines(run.data / name / "labels.jsonl"))
    )
    return [{**row, "path": run.data / name / row["file"]} for row in rows]


def ask(run: Run, file: Path, questions: list[str]) -> list[Row]:
    """With every core, and with the engine that loads fastest, since reading uses none."""
    flags = ["--json", "--engine=scvc", "--config", str(ROOT / "config/docent.toml")]
    done = subprocess.run(
        [run.docent, "ask", *flags, file, *questions], capture_output=True, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def compare(name: str, read: Callable[[Path], tuple[str, float]], rows: list[Row]) -> None:
    texts, times = zip(*(read(row["path"]) for row in rows), strict=True)
    truths = [
        bag(" ".join(part["text"] for part in row.get("words") or row.get("lines") or []))
        for row in rows
    ]
    hits = sum((bag(text) & truth).total() for text, truth in zip(texts, truths, strict=True))
    report(f"{name}, words found", hits, sum(truth.total() for truth in truths))
    report(f"{name}, words right", hits, sum(bag(text).total() for text in texts))
    print(f"{name}, median time: {statistics.median(times):.2f} s")


def words(run: Run) -> None:
    """docent's time includes loading its reader and decoding the file, and the peer's only the decoding."""

    def own(file: Path) -> tuple[str, float]:
        [event] = ask(run, file, ["read all of it"])
        return event.get("short", ""), event.get("latency_ms", 0) / 1000

    readers = {"": own}
    if run.split == "test":
        from rapidocr import RapidOCR

        peer = RapidOCR(params={"Global.log_level": "error"})

        def peers(file: Path) -> tuple[str, float]:
            began = time.monotonic()
            return " ".join(peer(file).txts or []), time.monotonic() - began

        readers[" by rapidocr"] = peers
    for name in ("receipts", "documents", "signs", "scene-text"):
        for by, read in readers.items():
            compare(name + by, read, rows_of(run, name))


def numbers(value: str) -> list[int]:
    """Those of an amount or a date, in which a month's name is its number and a year has two digits."""
    for number, month in enumerate(calendar.month_abbr[1:], 1):
        value = re.sub(f"(?i){month}[a-z]*", f" {number} ", value)
    return [int(re.sub(r"^20(?=\d\d$)", "", digits)) for digits in re.findall(r"\d+", value)]


def fields(run: Run) -> None:
    marks: dict[str, list[str]] = {"total": [], "date": []}
    for row in rows_of(run, "receipts"):
        events = ask(run, row["path"], [f"what is the {field}" for field in marks])
        for field, event in zip(marks, events, strict=True):
            truth, given = (
                numbers(text) for text in (row["fields"][field], event.get("short", ""))
            )
            marks[field].append("right" if given == truth else "wrong" if given else "none")
            if given != truth or event["unsure"]:
                print(
                    f"  {row['file']}, {row['fields'][field]}: {event['text']}", event.get("unsure")
                )
    for field, all_marks in marks.items():
        for mark in ("right", "wrong"):
            rate(f"{field} {mark}", [one == mark for one in all_marks])


def packages(run: Run) -> None:
    """It prints each answer, to be read beside the product's name."""
    rows = rows_of(run, "packages")
    events = run.ask("packages", {row["path"]: ["what is this"] for row in rows})
    for row, event in zip(rows, events, strict=True):
        print(f"  {row['product']}: {'Possibly: ' * event.get('unsure', False)}{event['text']}")
    rate("packages given their label", [event.get("kind") == "text" for event in events])


def paintings(run: Run) -> None:
    works = run.half(sorted((run.data / "exhibits/paintings").glob("painting-*")))[:20]
    events = [ask(run, max(work.iterdir()), ["what does it say"])[0] for work in works]
    print(
        *(f"  {event['file']}: {event['text']}" for event in events if event["type"] == "answer"),
        sep="\n",
    )
    rate("paintings given text", [event["type"] == "answer" for event in events])
