"""Score exhibits and facts, as scripts/score/venue describes."""

import shutil
import sys
from pathlib import Path

from asking import ROOT, Run, rate

# How many of an exhibit's pictures are taught. The rest are the views.
TAUGHT = {"paintings": 1, "gallery": 1, "objects": 2}
GALLERIES = ("art-gallery", "gallery-views", "museum")
# What is named does not depend on the engine, so the quickest is used.
ENGINE = ("--engine=scvc", "--set", "scvc.backbone=resnet50")


def exhibits(run: Run, kind: str) -> list[Path]:
    return sorted(path for path in (run.data / "exhibits" / kind).iterdir() if path.name != "_none")


def teach(run: Run, name: str, kinds: list[str]) -> Path:
    venue = run.out / name
    shutil.rmtree(venue, ignore_errors=True)
    for kind in kinds:
        for exhibit in exhibits(run, kind):
            (venue / exhibit.name).mkdir(parents=True)
            for picture in sorted(exhibit.iterdir())[: TAUGHT[kind]]:
                shutil.copy(picture, venue / exhibit.name)
    return venue


def names_in(run: Run, venue: Path, views: list[Path]) -> dict[Path, set[str]]:
    events, _ = run.call("caption", *ENGINE, "--set", f"venue.dir={venue}", *map(str, views))
    names: dict[Path, set[str]] = {Path(event["file"]): set() for event in events}
    if set(names) != set(views):
        raise RuntimeError(f"{len(names)} of {len(views)} pictures were answered")
    for event in events:
        if event["type"] == "exhibit":
            names[Path(event["file"])].add(event["exhibit"])
    return names


def recognition(run: Run, kind: str) -> None:
    """Every exhibit is taught, and the views are those of one half."""
    half = run.half(exhibits(run, kind))
    views = [view for exhibit in half for view in sorted(exhibit.iterdir())[TAUGHT[kind] :]]
    untaught = run.half(sorted((run.data / "exhibits" / kind).glob("_none/*")))
    names = names_in(run, teach(run, kind, [kind]), views + untaught)
    rate(f"{kind}, named rightly", [view.parent.name in names[view] for view in views])
    wrong = {view: found - {view.parent.name} for view, found in names.items()}
    rate(f"{kind}, given another name", [bool(others) for others in wrong.values()])
    for view, others in wrong.items():
        if others:
            print(f"  {view.relative_to(run.data)}: {', '.join(sorted(others))}")


def places(run: Run) -> None:
    stills = sorted(run.data.glob("places/*/*"))
    views = run.half([still for still in stills if still.parent.name not in GALLERIES])
    names = names_in(run, teach(run, "all", list(TAUGHT)), views)
    rate("places, given a name", [bool(found) for found in names.values()])


def facts(run: Run) -> None:
    """Each exhibit borrows a painting's picture."""
    venue = run.out / "facts"
    shutil.rmtree(venue, ignore_errors=True)
    shutil.copytree(ROOT / "tests/fixtures/venue" / run.split, venue)
    rows = [line.split("\t") for line in (venue / "questions.tsv").read_text().splitlines()[1:]]
    names = sorted({name for name, _, _ in rows})
    pictures = {
        name: shutil.copy(min(painting.iterdir()), venue / name)
        for name, painting in zip(names, exhibits(run, "paintings"), strict=False)
    }
    right, wrong = [], []
    for name, picture in pictures.items():
        asked = {question: fact for exhibit, question, fact in rows if exhibit == name}
        events, _ = run.call("ask", "--set", f"venue.dir={venue}", str(picture), *asked)
        for (question, fact), event in zip(asked.items(), events, strict=True):
            right.append(event["text"] == fact if fact else event["type"] == "cannot_tell")
            wrong.append(event.get("kind") == "fact" and not right[-1])
            if not right[-1]:
                print(f"  {question}: {event['text']}")
    rate("facts, the right one or a refusal", right)
    rate("facts, a wrong one", wrong)


def main() -> None:
    docent, data, split, out, *parts = sys.argv[1:]
    run = Run(docent, Path(data).resolve(), split, Path(out).resolve())
    for part in parts or [*TAUGHT, "places", "facts"]:
        if part in TAUGHT:
            recognition(run, part)
        else:
            {"places": places, "facts": facts}[part](run)


if __name__ == "__main__":
    main()
