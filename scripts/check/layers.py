#!/usr/bin/env python3
"""Fail if a module of src/ imports from one above it, if sibling modules at any depth import each
other in a circle, or if src/ has more than four loose files.

A module counts with all that is inside it, and a name that a parent passes on counts where it is
defined. A module may use what its parent defines. Tests are in no circle, as nothing imports them.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "src"
# Each may import only from those after it. docs/architecture.md says what they hold.
LAYERS = [
    *("cli", "doctor", "bench", "daemon", "learn", "narrator", "skills", "link", "report"),
    *("history", "voice", "venue", "page", "belief", "engine", "language", "capture", "models"),
    *("nn", "api", "sys"),
]
MOST_LOOSE_FILES = 4

NOT_CODE = re.compile(
    r"""//[^\n]*|\bb?r(#*)".*?"\1|'(?:\\.|[^\\'])'|"(?:\\.|[^\\"])*\"""", re.DOTALL
)
INLINE_TESTS = re.compile(r"^#\[cfg\(test\)\]\n(?:pub\S* )?mod tests \{", re.MULTILINE)
USE_OR_PATH = re.compile(r"\buse\s+([^;]+);|(?<![\w:])(\w+(?:::\w+)+)")

Name = tuple[str, ...]


@dataclass(frozen=True)
class Mention:
    """A path in the code, as it is written."""

    module: Name
    path: Name
    place: str
    # The name that a `use` gives it.
    alias: str | None


def use_tree(text: str) -> Iterator[tuple[Name, str]]:
    """Each path of a `use`, with the name that it is given."""
    prefixes: list[Name] = [()]
    for written, alias, mark in re.findall(r"([\w:*]*)(?:\s+as\s+(\w+))?\s*([{},]|$)", text):
        path = prefixes[-1] + tuple(part for part in written.split("::") if part)
        if mark == "{":
            prefixes.append(path)
            continue
        if written:
            path = path[:-1] if path[-1] == "self" else path
            yield path, alias or path[-1]
        if mark == "}":
            prefixes.pop()


def mentions_in(code: str, module: Name, file: Path, first_line: int) -> Iterator[Mention]:
    for found in USE_OR_PATH.finditer(code):
        line = first_line + code.count("\n", 0, found.start())
        paths = use_tree(found[1]) if found[1] else [(tuple(found[2].split("::")), None)]
        for path, alias in paths:
            yield Mention(module, path, f"{file.relative_to(ROOT)}:{line}", alias)


class Crate:
    def __init__(self, source: Path) -> None:
        self.modules: set[Name] = set()
        self.mentions: list[Mention] = []
        for file in sorted(source.rglob("*.rs")):
            parts = file.relative_to(source).with_suffix("").parts
            module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
            code = NOT_CODE.sub(lambda found: "\n" * found[0].count("\n"), file.read_text())
            code, *tests = INLINE_TESTS.split(code, maxsplit=1)
            self.modules.add(module)
            self.mentions += mentions_in(code, module, file, 1)
            self.mentions += mentions_in(
                "".join(tests), (*module, "tests"), file, code.count("\n") + 2
            )
        self.aliases = {
            (*each.module, each.alias): each.path for each in self.mentions if each.alias
        }

    def home(self, module: Name, path: Name, followed: tuple[Name, ...] = ()) -> Name | None:
        """The module that defines what `path` names in `module`, or None for another crate's."""
        for index, part in enumerate(path):
            name = (*module, part)
            if part in ("crate", "super", "self"):
                module = {"crate": (), "super": module[:-1], "self": module}[part]
            elif name in self.modules:
                module = name
            elif name in self.aliases and name not in followed:
                return self.home(module, self.aliases[name] + path[index + 1 :], (*followed, name))
            else:
                return module if index else None
        return module

    def imports(self) -> Iterator[tuple[Mention, Name]]:
        for mention in self.mentions:
            if home := self.home(mention.module, mention.path):
                yield mention, home


def circles(crate: Crate) -> Iterator[str]:
    """One for each family of siblings that has any."""
    families: dict[Name, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for mention, home in crate.imports():
        depth = len(commonprefix([mention.module, home]))
        if depth < min(len(mention.module), len(home)) and not {"tests", "testing"} & {
            *mention.module
        }:
            families[home[:depth]][mention.module[depth]].setdefault(home[depth], mention.place)
    for imported in families.values():
        try:
            TopologicalSorter(imported).prepare()
        except CycleError as error:
            steps = pairwise(reversed(error.args[1]))
            yield "a circle of imports: " + ", ".join(
                f"{imported[a][b]} imports {b}" for a, b in steps
            )


def faults() -> Iterator[str]:
    if len(list(SOURCE.glob("*.rs"))) > MOST_LOOSE_FILES:
        yield f"src/ has more than {MOST_LOOSE_FILES} loose files"
    for folder in sorted(SOURCE.iterdir()):
        if folder.is_dir() and folder.name not in LAYERS:
            yield f"src/{folder.name} has no place in LAYERS"
    docent = Crate(SOURCE)
    for mention, (imported, *_) in docent.imports():
        layer = next(iter(mention.module), None)
        if layer in LAYERS and imported not in [*LAYERS[LAYERS.index(layer) :], "testing"]:
            yield f"{mention.place}: {layer} may not import crate::{imported}"
    yield from circles(docent)
    yield from circles(Crate(ROOT / "kernel/src"))


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
