"""Real people's wordings from the public data sets, each in one of three parts: fit, validate and test.

Run as a program, it prints the `fit` part as `docent train language --wordings` reads it.
Usage: wordings.py DATA [CODE]     CODE is that of a translated pack.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ABOUT_THE_VIEW = "prompt,describe,ask,find,side,count,read"
# These requests to another assistant are docent's too: small talk, its own voice, and finding a thing.
ALSO_DOCENTS = {
    *("repeat", "cancel", "change_speed", "change_volume", "whisper_mode", "what_can_i_ask_you"),
    *("greeting", "goodbye", "thank_you", "yes", "no", "maybe", "find_phone", "current_location"),
    *("HassNevermind", "HassRespond"),
}
# So are these, when they are too short to name a device: "pause", "turn it up".
PLAYBACK = re.compile("HassSetVolume|HassMedia(Pause|Unpause|Player)")
LONGEST_AMBIGUOUS = 4


def table(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text().splitlines()[1:]]


def plain(said: str) -> str:
    return " ".join(re.findall(r"\w+", said.lower()))


def part_of(said: str) -> str:
    """By a hash of its words, so that an utterance that two sets share is in the same part of both."""
    tenth = hashlib.sha256(plain(said).encode()).digest()[0] * 10 // 256
    return "test" if tenth < 3 else "validate" if tenth == 5 else "fit"


def is_for_others(intent: str, said: str) -> bool:
    is_ambiguous = PLAYBACK.match(intent) and len(said.split()) <= LONGEST_AMBIGUOUS
    return intent not in ALSO_DOCENTS and not is_ambiguous


def for_others(data: Path, part: str) -> Iterator[tuple[str, str]]:
    """Requests meant for other assistants, each with its set's name."""
    for split, intent, said in table(data / "wordings/clinc150.tsv"):
        # Its own test split has most of its rows, so only a part of that is kept for the test.
        is_other_split = (split == "test") != (part_of(said) == "test")
        own = "fit" if is_other_split else part_of(said)
        if own == part and intent not in ALSO_DOCENTS:
            yield "clinc150", said
    for language, intent, said in table(data / "wordings/home-assistant.tsv"):
        if language == "en" and part_of(said) == part and is_for_others(intent, said):
            yield "home-assistant", said
    # Its licence is share-alike, so nothing is fitted to it.
    for language, _, said in table(data / "wordings/xsid.tsv"):
        if language == "en" and part != "fit" and (part_of(said) == "test") == (part == "test"):
            yield "xsid", said


def in_other_languages(data: Path, part: str) -> list[str]:
    """Every fourth row, so that these do not outweigh the English."""
    rows = table(data / "wordings/home-assistant.tsv")[::4]
    rows += table(data / "wordings/xsid.tsv") if part != "fit" else []
    return [said for language, _, said in rows if language != "en" and part_of(said) == part]


def in_language(data: Path, code: str, part: str) -> list[str]:
    """Requests meant for other assistants."""
    rows = table(data / "wordings/home-assistant.tsv")
    rows += table(data / "wordings/xsid.tsv") if part != "fit" else []
    return [
        said
        for language, intent, said in rows
        if language == code and part_of(said) == part and is_for_others(intent, said)
    ]


def vizwiz(data: Path, part: str) -> list[str]:
    rows = table(data / "wordings/vizwiz-questions.tsv") + table(data / "wordings/vizwiz-typed.tsv")
    return [said for said in dict.fromkeys(said for _, said in rows) if part_of(said) == part]


def vqa(data: Path, part: str) -> list[str]:
    rows = map(json.loads, (data / "questions/questions.jsonl").read_text().splitlines())
    split = "train" if part == "fit" else part
    return [
        row["question"] for row in rows if row["source"].startswith("vqa") and row["split"] == split
    ]


def hazard_questions(data: Path, part: str) -> list[str]:
    """EgoBlind is for non-commercial use, so nothing is fitted to it."""
    rows = table(data / "wordings/egoblind-questions.tsv")
    split = {"validate": "train", "test": "test"}[part]
    return [row[2] for row in rows if row[:2] == [split, "safety warnings"]]


def caption_openings(data: Path) -> list[str]:
    captions = json.loads((data / "coco/captions_train.json").read_text())["annotations"]
    starts = (row["caption"].lower().split()[: 2 + at % 3] for at, row in enumerate(captions))
    return sorted({" ".join(start) for start in starts})


def for_english(folder: Path) -> list[tuple[str, list[str]]]:
    # Of a photograph, "what time is it" asks for a guess. Said to a guide, it is what the pack takes it for.
    examples = Path(__file__).resolve().parents[2] / "languages/en/examples/other.txt"
    not_visual = set(map(plain, examples.read_text().splitlines()))
    questions = vizwiz(folder, "fit") + vqa(folder, "fit")
    return [
        ("other", [said for _, said in for_others(folder, "fit")]),
        ("language", in_other_languages(folder, "fit")),
        (ABOUT_THE_VIEW, [said for said in questions if plain(said) not in not_visual]),
        ("prompt", caption_openings(folder)),
    ]


if __name__ == "__main__":
    data, code = Path(sys.argv[1]), [*sys.argv[2:], "en"][0]
    labelled = for_english(data) if code == "en" else [("other", in_language(data, code, "fit"))]
    for intents, all_said in labelled:
        sys.stdout.writelines(f"{intents}\t{said}\n" for said in all_said)
