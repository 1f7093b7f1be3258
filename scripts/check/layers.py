#!/usr/bin/env python3
"""Fail if a module of src/ imports from one above it, or src/ has more than four loose files."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"
# Each may import only from those after it. docs/architecture.md says what they hold.
LAYERS = [
    *("cli", "doctor", "bench", "daemon", "learn", "narrator", "link", "history", "voice"),
    *("venue", "engine", "language", "capture", "models", "nn", "api", "sys"),
]
MOST_LOOSE_FILES = 4


def imported(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that names a top-level module, with that name."""
    depth = len(path.relative_to(SOURCE).parts) - (path.name == "mod.rs")
    to_root = rf"crate::|(?<!::)(?:super::){{{depth}}}"
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        for name in re.findall(rf"\b(?:{to_root})(\w+|\{{)", line):
            if "super::" not in line or name in LAYERS:
                yield number, name


def faults() -> Iterator[str]:
    if len(list(SOURCE.glob("*.rs"))) > MOST_LOOSE_FILES:
        yield f"src/ has more than {MOST_LOOSE_FILES} loose files"
    for folder in sorted(path for path in SOURCE.iterdir() if path.is_dir()):
        if folder.name not in LAYERS:
            yield f"src/{folder.name} has no place in LAYERS"
            continue
        allowed = [*LAYERS[LAYERS.index(folder.name) :], "testing"]
        for path in sorted(folder.rglob("*.rs")):
            for number, name in imported(path):
                if name not in allowed:
                    place = f"{path.relative_to(SOURCE.parent)}:{number}"
                    yield f"{place}: {folder.name} may not import crate::{name}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
