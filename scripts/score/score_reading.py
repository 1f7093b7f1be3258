"""How much of a sign is read, beside PP-OCR, and whether text is invented."""

import re
from collections import Counter
from pathlib import Path

from asking import Row, Run, rate, report
from PIL import Image, ImageOps

QUESTION = ["what does it say"]
FRAME = (1920, 1080)
SMALL = 400


def bag(text: str) -> Counter[str]:
    return Counter(re.findall(r"[a-z0-9]+", text.lower()))


def compare(name: str, texts: list[str], rows: list[Row]) -> None:
    found = [bag(text) for text in texts]
    truths = [bag(" ".join(word["text"] for word in row["words"])) for row in rows]
    hits = sum((words & truth).total() for words, truth in zip(found, truths, strict=True))
    report(f"{name}, words found", hits, sum(truth.total() for truth in truths))
    report(f"{name}, words right", hits, sum(words.total() for words in found))


def read(run: Run, part: str, files: list[Path], rows: list[Row]) -> None:
    events = run.ask(part, dict.fromkeys(files, QUESTION))
    compare(part, [event.get("short", "") for event in events], rows)
    if run.split == "test":
        from rapidocr import RapidOCR

        peer = RapidOCR(params={"Global.log_level": "error"})
        compare(f"{part} by PP-OCR", [" ".join(peer(file).txts or []) for file in files], rows)


def signs(run: Run) -> None:
    rows = run.rows("signs/signs.jsonl")
    read(run, "signs", [run.data / "signs" / row["file"] for row in rows], rows)


def small_signs(run: Run) -> None:
    """Each sign is put somewhere in its own room, of the kinds that have little text."""
    rows, files = run.rows("signs/signs.jsonl"), []
    kinds = ["bathroom", "bedroom", "home-office", "kitchen", "museum", "restaurant", "auditorium"]
    rooms = run.half(sorted(f for kind in kinds for f in (run.data / "places" / kind).iterdir()))
    for at, row in enumerate(rows):
        frame = ImageOps.fit(Image.open(rooms[at * 11 % len(rooms)]).convert("RGB"), FRAME)
        sign = ImageOps.contain(Image.open(run.data / "signs" / row["file"]), (SMALL, SMALL))
        frame.paste(sign, (at * 577 % (FRAME[0] - SMALL), at * 313 % (FRAME[1] - SMALL)))
        files.append(run.out / f"small-sign-{at}.jpg")
        frame.save(files[-1], quality=90)
    read(run, "small-signs", files, rows)


def paintings(run: Run) -> None:
    works = run.half(sorted((run.data / "exhibits/paintings").glob("painting-*")))[:20]
    events = run.ask("paintings", {max(work.iterdir()): QUESTION for work in works})
    rate("paintings given text", [event["type"] == "answer" for event in events])
