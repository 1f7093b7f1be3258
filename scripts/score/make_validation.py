#!/usr/bin/env python3
"""Write the vlm engine's validation set: files that no adapter is trained or tested on.

Usage: make_validation.py DATA OUT
OUT gets coco.tsv and msrvtt.tsv, with those data sets' own captions, and prompts.tsv. A subject is
present if 40% of a file's captions name it, and absent if none does.
"""

import json
import random
import re
import sys
from pathlib import Path

LABELS = Path(__file__).resolve().parents[2] / "weights" / "labels.tsv"
PEOPLE = ["man", "woman", "boy", "girl", "person"]
THINGS = (
    "ball bear bed bike bird boat book bowl bus cake car cat chair computer couch cup desk dog"
    " guitar horse kitchen lamp laptop microphone mirror motorcycle pan phone piano pizza plate pot"
    " sink stage stove suitcase table toy train umbrella zebra"
)
ANYONE = {*PEOPLE, "people", "men", "women", "guy", "lady", "kid", "child", "someone", "player"}
Captions = dict[str, list[str]]


def coco(data: Path) -> Captions:
    rows = (line.split("\t") for line in LABELS.read_text().splitlines())
    held_out = {row[0] for row in rows if row[1:2] == ["validate"]}
    document = json.loads((data / "coco/captions_train.json").read_text())
    files = {image["id"]: f"coco/images/{image['file_name']}" for image in document["images"]}
    captions: Captions = {file: [] for file in sorted(held_out)}
    for one in document["annotations"]:
        captions.get(files[one["image_id"]], []).append(one["caption"].strip())
    return captions


def msrvtt(data: Path) -> Captions:
    document = json.loads((data / "msrvtt/videodatainfo.json").read_text())
    clips = [video["video_id"] for video in document["videos"] if video["split"] == "validate"]
    sentences = document["sentences"]
    return {
        f"msrvtt/clips/{clip}.mp4": [one["caption"] for one in sentences if one["video_id"] == clip]
        for clip in clips
    }


def prompts(captions: Captions) -> list[str]:
    rng, subjects, rows = random.Random(0), PEOPLE + THINGS.split(), []
    for file, texts in captions.items():
        said = [set(re.findall(r"[a-z]+", text.lower())) for text in texts]
        share = {s: sum(bool({s, s + "s"} & words) for words in said) / len(said) for s in subjects}
        has_people = any(words & ANYONE for words in said)
        absent = [s for s in subjects if not share[s] and not (s in PEOPLE and has_people)]
        chosen = [(s, "present") for s in subjects if share[s] >= 0.4]
        chosen += [(s, "absent") for s in rng.sample(absent, 2)]
        rows += [f"{file}\t{'an' if s[0] in 'aeiou' else 'a'} {s}\t{truth}" for s, truth in chosen]
    return rows


def main(data: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    sets = {"coco": coco(data), "msrvtt": msrvtt(data)}
    for name, captions in sets.items():
        rows = [f"{file}\tvalidate\t{text}" for file, texts in captions.items() for text in texts]
        (out / f"{name}.tsv").write_text("\n".join(["file\tsplit\tcaption", *rows, ""]))
    rows = prompts(sets["coco"] | sets["msrvtt"])
    (out / "prompts.tsv").write_text("\n".join(["file\tprompt\ttruth", *rows, ""]))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
