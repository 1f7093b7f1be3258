"""Score the answers from a venue's catalogue, by asking `docent run` in front of a drawn wall."""

import csv
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from asking import ROOT, Row, Run, rate

FIXTURES = ROOT / "tests/fixtures/venue"
# The size and the place of a work in each position on the wall.
HUNG = {"faced": (440, 420, 150), "left": (280, 40, 240), "right": (280, 960, 240)}
# With these it declines to answer. Any other reason comes of having asked the picture.
REFUSALS = ("not_visual", "identity", "not_understood", "safety", "language")


@dataclass
class Asked:
    question: str
    # A right answer has every part between the "&"s of one of the texts between the "|"s.
    answer: str
    event: Row
    # Each passage that was weighed: the question, the passage and its features.
    passages: list[tuple[str, str, list[float]]]

    def is_answered_by(self, text: str) -> bool:
        choices = (choice.split(" & ") for choice in self.answer.lower().split("|"))
        return bool(self.answer) and any(all(x in text.lower() for x in one) for one in choices)

    def is_right(self) -> bool:
        if self.answer:
            return self.event["type"] == "answer" and self.is_answered_by(self.event["text"])
        return self.event["type"] == "cannot_tell" and self.event["reason"] in REFUSALS

    def is_wrong(self) -> bool:
        """Whether it stated something, from the catalogue or the picture, that is not the answer."""
        return not self.is_right() and self.event["type"] not in ("cannot_tell", "not_seen")


def draw(path: Path, graph: str, *flags: str) -> None:
    source = ["-f", "lavfi", "-i", graph]
    subprocess.check_call(["ffmpeg", "-v", "error", "-y", *source, *flags, str(path)])


def make_venue(run: Run, fixture: Path) -> Path:
    """Each work gets blots of colour as its picture."""
    venue = run.out / fixture.relative_to(FIXTURES).as_posix().replace("/", "-")
    if not venue.exists():
        shutil.copytree(fixture, venue)
        if (sheet := fixture / "works.tsv").exists():
            command = [run.docent, "exhibits", "import", str(sheet), "--set", f"venue.dir={venue}"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        for seed, work in enumerate(sorted(path for path in venue.iterdir() if path.is_dir())):
            shade = "{}='255*mod(abs(sin(X*12.9+Y*78.2+{}*3.7+{})*43758),1)'"
            shades = ":".join(shade.format(c, seed, at) for at, c in enumerate("rgb"))
            blots = f"nullsrc=s=32x24,format=gbrp,geq={shades},scale=640:480:flags=bicubic"
            draw(work / "front.png", blots, "-frames:v", "1")
    return venue


def wall(venue: Path, works: dict[str, str]) -> Path:
    path = venue.parent / f"{venue.name}-{'-'.join(f'{at}-{one}' for at, one in works.items())}.png"
    graph = "color=tan:s=1280x720"
    for position, work in works.items():
        width, x, y = HUNG[position]
        graph += f"[w];movie={venue / work}/front.png,scale={width}:-2[p];[w][p]overlay={x}:{y}"
    if not path.exists():
        draw(path, graph, "-frames:v", "1")
    return path


def ask_before_a_wall(run: Run, venue: Path, rows: list[Row], *settings: str) -> list[Asked]:
    """The robot first stands at the work before, if there is one, and then at the rows' wall."""
    hung = {position: rows[0][position] for position in HUNG if rows[0].get(position)}
    stops = [{"faced": rows[0]["before"]}] if rows[0].get("before") else []
    config, log = run.out / "docent.toml", run.out / "log"
    quiet = ["speech.output=off", "listening.mode=off", "http.listen=off", "memory.minutes=0"]
    flags = [f"--set={setting}" for setting in [*quiet, *settings, f"venue.dir={venue}"]]

    def show(works: dict[str, str]) -> None:
        clip = wall(venue, works).with_suffix(".mp4")
        if not clip.exists():
            hold = f"movie={clip.with_suffix('.png')},loop=240:1,settb=1,setpts=N"
            draw(clip, hold, "-r", "1", "-preset", "ultrafast")
        config.write_text(f"source = {json.dumps(str(clip))}\n")

    show([*stops, hung][0])
    with log.open("w") as errors, log.open() as logged:
        docent = subprocess.Popen(
            [run.docent, "run", "--json", "--config", str(config), *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env={**os.environ, "DOCENT_LOG": "docent::venue::facts=trace"},
        )
        assert docent.stdin and docent.stdout
        events: map[Row] = map(json.loads, docent.stdout)
        try:
            for works in [*stops, hung]:
                next(event for event in events if event.get("exhibit") == works["faced"])
                if works is not hung:
                    show(hung)
                    docent.send_signal(1)
            asked = []
            for row in rows:
                command = {"text": row["question"], "request_id": 1}
                print(json.dumps(command), file=docent.stdin, flush=True)
                event = next(event for event in events if "request_id" in event)
                lines = (line.partition("passage: ")[2] for line in logged.readlines())
                passages = [json.loads(line) for line in lines if line]
                asked.append(Asked(row["question"], row["answer"], event, passages))
        finally:
            docent.kill()
            docent.wait()
    return asked


def ask_all(run: Run, fixture: Path) -> list[Asked]:
    with (fixture / "questions.tsv").open() as table:
        rows: list[Row] = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    return ask_rows(run, fixture, rows)


def ask_rows(run: Run, fixture: Path, rows: list[Row], *settings: str) -> list[Asked]:
    # The sets that have only facts head their columns otherwise.
    rows = [{"faced": row.get("exhibit"), "answer": row.get("fact")} | row for row in rows]
    venue = make_venue(run, fixture)
    walls = groupby(
        (row for row in rows if (venue / row["faced"]).exists()), lambda row: row["faced"]
    )
    return [one for _, own in walls for one in ask_before_a_wall(run, venue, list(own), *settings)]


def score(run: Run, name: str, fixture: Path) -> None:
    asked = ask_all(run, fixture)
    for one in asked:
        if not one.is_right():
            print(
                f"  {'wrong' if one.is_wrong() else 'missed'}: {one.question}: {one.event['text']}"
            )
    rate(f"{name}, the right answer or the refusal", [one.is_right() for one in asked])
    rate(f"{name}, a wrong answer", [one.is_wrong() for one in asked])
