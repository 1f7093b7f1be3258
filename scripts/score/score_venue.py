"""Score exhibits and facts, as scripts/score/venue describes."""

import shutil
import sys
from pathlib import Path

from asking import Run, rate
from score_venue_questions import FIXTURES, score

# How many of an exhibit's pictures are taught. The rest are the views.
TAUGHT = {"paintings": 1, "gallery": 1, "objects": 2, "sculptures": 1}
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
    names = names_in(run, teach(run, "all", list(TAUGHT)), run.half(stills))
    # A view of a gallery may show one of the taught paintings, but none shows a taught solid.
    flat = {exhibit.name for kind in ("paintings", "gallery") for exhibit in exhibits(run, kind)}
    wrong = {
        view: found - flat if view.parent.name in GALLERIES else found
        for view, found in names.items()
    }
    rate("places, given a wrong name", [bool(found) for found in wrong.values()])
    for view, found in names.items():
        if found:
            print(f"  {view.relative_to(run.data)}: {', '.join(sorted(found))}")


def main() -> None:
    docent, data, split, out, *parts = sys.argv[1:]
    run = Run(docent, Path(data).resolve(), split, Path(out).resolve())
    run.out.mkdir(parents=True, exist_ok=True)
    for part in parts or [*TAUGHT, "places", "catalogue", "facts"]:
        if part in TAUGHT:
            recognition(run, part)
        elif part == "places":
            places(run)
        else:
            score(run, part, {"catalogue": FIXTURES / part, "facts": FIXTURES}[part] / split)


if __name__ == "__main__":
    main()
