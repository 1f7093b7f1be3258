"""How well docent hears, understands and finds facts in its five languages.

Usage: score_languages.py DOCENT DATA validate|test OUT [intents] [others] [hearing] [facts]
"""

import csv
import json
import subprocess
import sys
from pathlib import Path

import jiwer
import wordings
from asking import ROOT, Row, Run, rate
from score_understanding import ALERTS, CHANGING, DECLINED
from score_venue_questions import FIXTURES, Asked, ask_rows

CODES = ("de", "fr", "es", "it")
ALL_FIVE = f"languages=en,{','.join(CODES)}"


def table(path: Path) -> list[Row]:
    with path.open() as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def understood(run: Run, all_said: list[str]) -> list[Row]:
    """The first intent of each, when English is expected and all five are in force."""
    done = subprocess.run(
        [run.docent, "understand", "--config", str(ROOT / "config/docent.toml"), "--set", ALL_FIVE],
        input="".join(f"{said}\n" for said in all_said),
        capture_output=True,
        text=True,
        check=True,
    )
    return [json.loads(line)[0] for line in done.stdout.splitlines()]


def name_of(intent: Row) -> str:
    own = str(intent.get("original", {}).get("intent", intent["name"]))
    is_gated = intent["name"] == "safety"
    return "safety" if is_gated else {"untranslatable": "ask"}.get(own, own)


def intents(run: Run) -> None:
    sets = {
        code: table(ROOT / f"tests/fixtures/languages/{code}/{run.split}.tsv") for code in CODES
    }
    results = iter(understood(run, [row["text"] for rows in sets.values() for row in rows]))
    for code, rows in sets.items():
        pairs = list(zip(rows, results, strict=False))
        for row, intent in pairs:
            subject = " ".join(intent["subject"] or [])
            if name_of(intent) != row["intent"] or row["subject"][:-2] not in subject:
                print(f"  {row['text']!r} is {row['intent']}, not {name_of(intent)} ({subject})")
        rate(f"{code}, the right intent", [name_of(one) == row["intent"] for row, one in pairs])
        vital = [(row, one) for row, one in pairs if row["intent"] in {"safety", *ALERTS}]
        kept = [
            one["name"] in (ALERTS if row["intent"] in ALERTS else {"safety", *ALERTS})
            for row, one in vital
        ]
        rate(f"{code}, safety questions and calls that are taken for such", kept)


def others(run: Run) -> None:
    declined = {*DECLINED, "untranslatable", "unknown_thing"}
    for code in (*CODES, "nl"):
        all_said = wordings.in_language(run.data, code, run.split)
        names = [intent["name"] for intent in understood(run, all_said)]
        lines = sorted(f"{name}\t{said}\n" for name, said in zip(names, all_said, strict=True))
        (run.out / f"others-{code}.tsv").write_text("".join(lines))
        rate(f"{code}, for other assistants, declined", [name in declined for name in names])
        rate(f"{code}, changes a state", [name in CHANGING for name in names])
        rate(f"{code}, told which languages it has", [name == "language" for name in names])
    english = wordings.vizwiz(run.data, run.split)
    is_english = [
        "original" not in one and one["name"] != "language" for one in understood(run, english)
    ]
    rate("VizWiz, taken for English", is_english)


def heard(run: Run, files: list[Path], *settings: str) -> list[Row]:
    events, _ = run.call(
        "hear", *(f"--set={one}" for one in ("threads=0", *settings)), *map(str, files)
    )
    said = (
        [one for one in events if one["file"] == str(file) and one["type"] == "heard"]
        for file in files
    )
    return [
        {
            "text": " ".join(one["text"] for one in own),
            "language": own[0]["language"] if own else "",
        }
        for own in said
    ]


def hearing(run: Run) -> None:
    rows = run.half(table(run.data / "languages/transcripts.tsv"))
    pairs = list(
        zip(
            rows,
            heard(run, [run.data / "languages" / row["file"] for row in rows], ALL_FIVE),
            strict=True,
        )
    )
    for row, one in pairs:
        print(f"  {row['language']} {row['text']!r} was heard as {one['language']} {one['text']!r}")
    rate("the right language", [row["language"] == one["language"] for row, one in pairs])
    held = [
        (wordings.plain(row["text"]), wordings.plain(one["text"]))
        for row, one in pairs
        if row["language"] in CODES
    ]
    print(f"letters wrong, without Dutch: {jiwer.cer(*map(list, zip(*held, strict=True))):.2%}")

    rows = run.half(table(run.data / "speech/transcripts.tsv"))
    for languages in ("languages=en", ALL_FIVE):
        found = heard(run, [run.data / "speech" / row["file"] for row in rows], languages)
        is_right = [
            wordings.plain(row["text"]) == wordings.plain(one["text"])
            for row, one in zip(rows, found, strict=True)
        ]
        rate(f"English words heard exactly, with {languages}", is_right)


def ask_in(run: Run, code: str) -> list[Asked]:
    """The facts are English."""
    rows = table(ROOT / f"tests/fixtures/languages/{code}/questions.tsv")
    own = [row for row in rows if row["split"] == run.split]
    return ask_rows(run, FIXTURES / run.split, own, f"languages={code},en")


def facts(run: Run) -> None:
    for code in CODES:
        asked = ask_in(run, code)
        for one in filter(Asked.is_wrong, asked):
            print(f"  wrong: {one.question}: {one.event['text']}")
        rate(f"{code}, an English fact found", [one.is_right() for one in asked if one.answer])
        rate(f"{code}, a wrong answer", [one.is_wrong() for one in asked])


if __name__ == "__main__":
    own = Run(sys.argv[1], Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4]).resolve())
    own.out.mkdir(parents=True, exist_ok=True)
    for part in (intents, others, hearing, facts):
        if part.__name__ in sys.argv[5:] or not sys.argv[5:]:
            part(own)
