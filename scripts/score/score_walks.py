"""What `docent run` says on labelled walks, and what it recalls of them afterwards in the dark.

A caption's claims are taken to be its nouns, so its colours, counts and actions are not judged.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from asking import ROOT, Row, rate
from probes import with_article

# Labels are of whole seconds, and a caption may be of several frames.
SLACK_SECONDS = 1.5
# Of each walk, this many things that were passed are asked after, and as many that were not.
ASKED = 5
WORDINGS = ["did we pass {}", "did you see {} earlier", "was there {} on the way"]
IRREGULAR = {"people": "person", "men": "man", "women": "woman", "shelves": "shelf"}


@dataclass
class Label:
    kind: str
    names: list[str]
    spans: list[list[int]]

    def is_shown(self, second: float) -> bool:
        return any(a - SLACK_SECONDS <= second <= b + SLACK_SECONDS for a, b in self.spans)


@dataclass
class Walk:
    labels: list[Label] = field(default_factory=list)
    # Each has the `second` of its frame.
    captions: list[Row] = field(default_factory=list)
    recalls: list[tuple[Label, Row]] = field(default_factory=list)


def singular(words: str) -> str:
    def one(word: str) -> str:
        return IRREGULAR.get(word) or re.sub(r"(?<=ch|sh|ss)es$|(?<=[^su])s$", "", word)

    return " ".join(map(one, re.findall(r"[a-z]+", words.lower())))


def read_walks(split: str) -> dict[str, Walk]:
    walks: dict[str, Walk] = defaultdict(Walk)
    for row in (ROOT / f"tests/fixtures/walks/{split}.tsv").read_text().splitlines()[1:]:
        file, kind, names, seconds = [*row.split("\t"), ""][:4]
        spans = [[int(end) for end in span.split("-")] for span in seconds.split()]
        walks[file].labels.append(Label(kind, names.split(","), spans))
    return walks


def nouns_in(caption: str, nouns: set[str]) -> list[str]:
    """The longest that match, from the left."""
    words, found = singular(caption).split(), []
    while words:
        length = next((n for n in (3, 2, 1) if " ".join(words[:n]) in nouns), 0)
        found += [" ".join(words[:length])] * (length > 0)
        words = words[max(length, 1) :]
    return found


def play(docent: list[str], clip: Path, walk: Walk, out: Path) -> None:
    darkened = out / clip.name
    pad = ["-vf", "tpad=stop_duration=300", "-preset", "ultrafast", "-crf", "15"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", clip, *pad, darkened], check=True)
    with darkened.with_suffix(".log").open("w") as log:
        run = subprocess.Popen(
            [*docent, "--source", str(darkened)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env={**os.environ, "DOCENT_LOG": "docent=debug"},
        )
    assert run.stdin and run.stdout
    events, began = map(json.loads, run.stdout), 0.0
    for event in events:
        began = began or (time.time() if event.get("state") == "ready" else 0.0)
        if event["type"] == "caption":
            second = datetime.fromisoformat(event["frame_time"]).timestamp() - began
            walk.captions.append({**event, "second": second})
        if event.get("state") == "too_dark":
            break
    for kind in ("salient", "absent"):
        for at, label in enumerate([one for one in walk.labels if one.kind == kind][:ASKED]):
            question = WORDINGS[at % len(WORDINGS)].format(with_article(label.names[0]))
            print(json.dumps({"text": question, "request_id": at}), file=run.stdin, flush=True)
            walk.recalls.append((label, next(one for one in events if "request_id" in one)))
    run.terminate()
    run.wait()


def score(walks: dict[str, Walk]) -> None:
    lists = [ROOT / f"languages/en/words/{name}.txt" for name in ("things", "hazards")]
    names = [line for file in lists for line in file.read_text().splitlines()[1:]]
    names += [name for walk in walks.values() for label in walk.labels for name in label.names]
    nouns = set(map(singular, names))
    true, named, repeated = [], [], []
    for file, walk in walks.items():
        told: list[Label] = []
        for at, caption in enumerate(walk.captions):
            shown = [label for label in walk.labels if label.is_shown(caption["second"])]
            marks = []
            for noun in nouns_in(caption["text"], nouns):
                meant = [label for label in shown if noun in map(singular, label.names)]
                told += meant
                true.append(bool(meant))
                marks.append(noun if meant else f"NOT {noun}")
            repeated.append(caption["text"] in (one["text"] for one in walk.captions[:at]))
            print(f"  {file}, {caption['second']:.0f} s: {caption['text']} {marks}")
        named += [label in told for label in walk.labels if label.kind == "salient"]
        for label, event in walk.recalls:
            print(
                f"  {file}, {label.kind} {label.names[0]}: {event['text']}", event.get("unsure", "")
            )
    rate("stated claims that are true", true)
    rate("salient things named", named)
    rate("captions stale", ["stale" in one for walk in walks.values() for one in walk.captions])
    rate("captions repeated", repeated)
    captions = [one for walk in walks.values() for one in walk.captions]
    for name, detail in (("a place's name", "low"), ("a caption", "medium")):
        times = [one["latency_ms"] for one in captions if one["detail"] == detail]
        print(f"from frame to {name}: {statistics.median(times or [0]):.0f} ms, of {len(times)}")
    for kind, name in (("salient", "passed, recalled"), ("absent", "not passed, invented")):
        events = [e for walk in walks.values() for label, e in walk.recalls if label.kind == kind]
        rate(name, [event.get("short") == "yes" for event in events])
        rate(f"{name} with no hedge", [e.get("short") == "yes" and not e["unsure"] for e in events])


def main(binary: str, data: Path, split: str, out: Path, flags: list[str]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    # With no voice, narration does not wait for each caption to be spoken.
    quiet = ["--set=speech.output=off", "--set=listening.mode=off", "--listen=off"]
    docent = [binary, "run", "--json", "--config", str(ROOT / "config/docent.toml"), *quiet, *flags]
    walks = read_walks(split)
    for file, walk in walks.items():
        play(docent, data / file, walk, out)
    score(walks)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4]), sys.argv[5:])
