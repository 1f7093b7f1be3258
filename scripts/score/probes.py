"""Questions with known answers about the public pictures.

Run as a program with DATA and a folder for frames, it prints all but the test part as `docent train film --questions`
reads it. The adapter learns from the `train` split, and the verifier is fitted to the `validate` split.
"""

import json
import random
import subprocess
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PLURALS = {"person": "people", "mouse": "mice", "knife": "knives", "sheep": "sheep"}
# Labels of `streets` that say how a thing is used or judged, or that name no thing that people ask after.
NOT_ASKED = {
    *("accent paving", "barrier stump", "closed sidewalk", "driveway(flat)", "flush door"),
    *("parallel parking spot", "paratransit vehicle", "maintenance vehicle", "raised entryway"),
    *("person with a disability", "road shoulder", "roadside parking", "sidewalk pits"),
    *("sloped driveway", "slopped curb", "trash on roads", "uncontrolled crossing"),
    *("unpaved sidewalk", "yard waste", "vegetation"),
}
# Each street has dozens of absent things, and this many are drawn.
ABSENT_IN_A_STREET = 10
SIDES = ["left", "ahead", "right"]
# A thing in COCO counts from this share of its picture.
LEAST_AREA = 0.005

# A file, a thing, and whether it is in view.
Probe = tuple[str, str, bool]
# A file, a question or a bare claim, and its answers with `|` between them.
Question = tuple[str, str, str]


def lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def with_article(name: str) -> str:
    is_plural = name.endswith("s") and not name.endswith(("ss", "us"))
    return name if is_plural else f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


def is_there(name: str) -> str:
    thing = with_article(name)
    return f"{'are' if thing == name else 'is'} there {thing}"


def how_many(name: str) -> str:
    ending = "" if name in ("skis", "scissors") else "es" if name[-1] in "sh" else "s"
    return f"how many {PLURALS.get(name, name + ending)} are there"


def rooms(part: str) -> Iterator[Probe]:
    """Every other picture is for the test."""
    rows = (ROOT / "tests/fixtures/rooms.tsv").read_text().splitlines()[1:]
    for file, present, absent in (row.split("\t") for row in rows[part == "test" :: 2]):
        yield from ((file, name, True) for name in present.split(","))
        yield from ((file, name, False) for name in absent.split(","))


def streets(data: Path, part: str) -> Iterator[Probe]:
    """Every other video is for the test."""
    for row in lines(data / "streets/labels.jsonl"):
        if (int(row["file"].split("-")[1]) % 2 == 0) == (part == "test"):
            present, absent = (sorted(set(row[key]) - NOT_ASKED) for key in ("present", "absent"))
            drawn = random.Random(row["file"]).sample(absent, ABSENT_IN_A_STREET)
            yield from (
                (f"streets/{row['file']}", name, name in present) for name in present + drawn
            )


def coco(data: Path) -> Iterator[Question]:
    """Whether things are there, how many, and where. The absent ones are such as go with the present ones."""
    rows = [row for row in lines(data / "objects/objects.jsonl") if row["split"] != "test"]
    files = {f"objects/{row['file']}": row for row in rows}
    companions: dict[str, set[str]] = defaultdict(set)
    for row in files.values():
        for thing in row["objects"]:
            companions[thing["name"]] |= {other["name"] for other in row["objects"]}
    for file, row in files.items():
        counts: Counter[str] = Counter()
        sides = defaultdict(set)
        for thing in row["objects"]:
            left, top, right, bottom = thing["box"]
            is_large = (right - left) * (bottom - top) > LEAST_AREA * row["width"] * row["height"]
            counts[thing["name"]] += is_large
            sides[thing["name"]].add(SIDES[min(int(1.5 * (left + right) / row["width"]), 2)])
        crowds = {thing["name"] for thing in row["objects"] if thing["crowd"]}
        present = sorted(+counts)
        absent = sorted({other for name in present for other in companions[name]} - set(counts))
        drawn = random.Random(file).sample(absent, min(len(present), len(absent)))
        yield from (claim(file, name, name in present) for name in present + drawn)
        for name in (name for name in present if name not in crowds):
            yield file, how_many(name), str(counts[name])
            if len(sides[name]) == 1:
                yield file, f"where is the {name}", "|".join(sides[name])


def claim(file: str, name: str, truth: bool) -> Question:
    return file, with_article(name), "present" if truth else "absent"


def vqa(data: Path, split: str) -> Iterator[Question]:
    """Of ten answers, one counts when two people gave it. The commonest comes first."""
    for row in lines(data / "questions/questions.jsonl"):
        if row["source"].startswith("vqa") and row["split"] == split:
            least, counts = min(2, len(row["answers"])), Counter(row["answers"]).most_common()
            answers = [answer for answer, count in counts if count >= least]
            yield f"questions/{row['file']}", row["question"], "|".join(answers) or "unanswerable"


def frame(data: Path, frames: Path, name: str) -> str:
    """`name` is a file, or a clip with `#` and a second."""
    clip, _, second = name.partition("#")
    if not second:
        return name
    out = frames / f"{Path(clip).stem}-{second}.jpg"
    if not out.exists():
        frames.mkdir(parents=True, exist_ok=True)
        source = ["-ss", second, "-i", str(data / clip)]
        subprocess.run(
            ["ffmpeg", "-v", "error", *source, "-frames:v", "1", "-q:v", "2", out], check=True
        )
    return out.name


def labelled(data: Path, frames: Path) -> Iterator[tuple[str, Question]]:
    """Each with its split. The verifier gets the kinds of picture that it is scored on, and a sixth of the rest."""
    for row in (ROOT / "weights/questions.tsv").read_text().splitlines()[1:]:
        name, places, present, absent, true, false, sides, questions = row.split("\t")
        file = frame(data, frames, name)
        is_held_out = name.startswith(("rooms", "streets")) or "#" in name or is_one_in(6, name)
        asked = [claim(file, one, True) for one in present.split(",") if one]
        asked += [claim(file, one, False) for one in absent.split(",") if one]
        asked += [(file, one, "present") for one in true.split(",") if one]
        asked += [(file, one, "absent") for one in false.split(",") if one]
        for question, answers in (one.split("=") for one in questions.split(";") if one):
            asked.append((file, question, answers.replace("/", "|")))
        if is_held_out:
            asked.append((file, "where am i", places.replace(",", "|")))
            for thing, answers in (one.split("=") for one in sides.split(";")[:2] if one):
                asked.append((file, f"where is the {thing}", answers.replace("+", "|")))
        yield from (("validate" if is_held_out else "train", one) for one in asked)


def is_one_in(count: int, name: str) -> bool:
    return zlib.crc32(name.encode()) % count == 0


def main(data: Path, frames: Path) -> None:
    rows = list(labelled(data, frames))
    things = [*rooms("fit"), *streets(data, "fit")]
    rows += [("validate", claim(*probe)) for probe in things]
    rows += [("validate", one) for one in (*coco(data), *vqa(data, "validate"))]
    rows += [("validate" if is_one_in(2, one[0]) else "train", one) for one in vqa(data, "train")]
    # Where two sources ask the same, the later one stands.
    unique = {(file, words): (split, answers) for split, (file, words, answers) in rows}
    print("file", "question", "split", "answers", sep="\t")
    for asked, rest in unique.items():
        print(*asked, *rest, sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
