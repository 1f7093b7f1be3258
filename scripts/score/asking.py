"""Running `docent ask` on many files, and reporting rates with their intervals."""

import json
import math
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]
ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Run:
    docent: str
    data: Path
    split: str
    out: Path

    def rows(self, table: str) -> list[Row]:
        rows = map(json.loads, (self.data / table).read_text().splitlines())
        return [row for row in rows if row["split"] == self.split]

    def half(self, items: list[Any]) -> list[Any]:
        """Of a set that has no split of its own."""
        return items[self.split == "test" :: 2]

    def call(self, *arguments: str) -> tuple[list[Row], str]:
        """The events and the debug log. One thread each, since several run at once."""
        config = os.environ.get("CONFIG", str(ROOT / "config/docent.toml"))
        settings = ["--config", config, "--set", "threads=1"]
        done = subprocess.run(
            [self.docent, arguments[0], "--json", *settings, *arguments[1:]],
            capture_output=True,
            text=True,
            check=False,
            env={**os.environ, "DOCENT_LOG": "docent=debug"},
        )
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    def ask(self, part: str, questions: dict[Path, list[str]]) -> list[Row]:
        """One answer for each question, in order. They are also saved, with the logs."""

        def ask_one(file: Path) -> Row:
            events, log = self.call("ask", "--", str(file), *questions[file])
            if len(events) != len(questions[file]):
                raise RuntimeError(f"{file} got {len(events)} answers: {log}")
            return {"file": str(file), "events": events, "log": log}

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(ask_one, questions))
        (self.out / f"{part}.json").write_text(json.dumps(results))
        return [event for result in results for event in result["events"]]


def report(name: str, hits: int, total: int) -> None:
    """With Wilson's 95% interval."""
    share, spread = hits / max(total, 1), 1.96**2 / max(total, 1)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = ((share + spread / 2 + side * half) / (1 + spread) for side in (-1, 1))
    print(f"{name}: {hits} of {total}, {share:.1%} ({low:.1%} to {high:.1%})", flush=True)


def rate(name: str, truths: list[bool]) -> None:
    report(name, sum(truths), len(truths))
