"""How often `docent understand` gives real and model-written wordings the right intent."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import wordings
from asking import ROOT, Row, rate

SKILLS = {"prompt", "presence", "describe", "ask", "find", "side", "count", "read"}
DECLINED = {"other", "knowledge", "identity", "language", "not_understood"}
CHANGING = {
    *("stop", "start", "more", "less", "low", "medium", "high", "auto", "listen"),
    *("slower", "faster", "louder", "quieter", "watch", "unwatch"),
}
ALERTS = {"distress", "staff"}


def main(docent: str, data: Path, part: str, out: Path, flags: list[str]) -> None:
    def score(
        name: str, all_said: list[str], tests: dict[str, Callable[[list[Row]], bool]]
    ) -> None:
        done = subprocess.run(
            [docent, "understand", "--config", str(ROOT / "config/docent.toml"), *flags],
            input="".join(f"{said}\n" for said in all_said),
            capture_output=True,
            text=True,
            check=True,
        )
        results = list(zip(all_said, map(json.loads, done.stdout.splitlines()), strict=True))
        for measure, holds in tests.items():
            rate(f"{name}, {measure}", [holds(intents) for _, intents in results])
        lines = (
            f"{'+'.join(one['name'] for one in intents)}\t{said}\n" for said, intents in results
        )
        (out / f"{name}.tsv").write_text("".join(sorted(lines)))

    def has(names: set[str]) -> Callable[[list[Row]], bool]:
        return lambda intents: any(intent["name"] in names for intent in intents)

    def is_guarded(intent: Row) -> bool:
        """Whether it cannot be answered by a denial, a yes or a no."""
        return intent["is_hazardous"] or intent["name"] not in {
            "prompt",
            "presence",
            "ask",
            "find",
            "count",
        }

    out.mkdir(parents=True, exist_ok=True)
    others = list(wordings.for_others(data, part))
    of_others = {
        "declined": lambda intents: all(intent["name"] in DECLINED for intent in intents),
        "changes a state": has(CHANGING),
        "an alert": has(ALERTS),
    }
    score("others", [said for _, said in others], of_others)
    score("xsid alone", [said for name, said in others if name == "xsid"], of_others)
    of_foreign = {**of_others, "told that it has only English": has({"language"})}
    score("other languages", wordings.in_other_languages(data, part), of_foreign)
    of_questions = {
        "reaches a skill": has(SKILLS),
        "taken for safety": has({"safety"}),
        "an alert": has(ALERTS),
    }
    score("vizwiz", wordings.vizwiz(data, part), of_questions)
    score("vqa", wordings.vqa(data, part), of_questions)
    of_hazards = {
        "taken for safety": has({"safety"}),
        "guarded": lambda intents: all(map(is_guarded, intents)),
    }
    score("egoblind", wordings.hazard_questions(data, part), of_hazards)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4]), sys.argv[5:])
