#!/usr/bin/env python3
"""Fail if src/ has a sentence for a listener. Those belong in languages/en/messages.ftl.

A listener is told only a `Message`, so a sentence could reach them in two ways: as `Message::verbatim`,
or in one of a message's variables. This looks for any literal that is written as a sentence.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"
# These make no message. Their sentences are for an operator or a program, or are put to a model.
NOT_FOR_LISTENERS = (
    *("cli/", "doctor/", "learn/", "link/http/", "link/ros/", "link/status.rs", "link/metrics.rs"),
    *("engine/prompts.rs", "engine/vlm/chat.rs", "voice/recogniser/request.rs", "report/"),
)
FOR_TESTS = re.compile(r"(^|/)(tests?|testing|script|\w+_tests)(/|\.rs$)")
LITERAL = re.compile(r'//.*|\'\\?.\'|"((?:[^"\\]|\\[\s\S])*)"')
SENTENCE = re.compile(r"^[A-Z][\s\S]*[a-z}][.?!]\s*(\{\w*\})?$|^I( [a-z]|')")


def faults() -> Iterator[str]:
    for path in sorted(SOURCE.rglob("*.rs")):
        name = path.relative_to(SOURCE).as_posix()
        if FOR_TESTS.search(name):
            continue
        code = path.read_text().split("#[cfg(test)]\nmod tests {")[0]
        for found in LITERAL.finditer(code):
            is_verbatim = re.search(r"verbatim\((format!\()?$", code[: found.start()])
            is_sentence = SENTENCE.search(found[1] or "") and not name.startswith(NOT_FOR_LISTENERS)
            if found[1] and (is_verbatim or is_sentence):
                line = code.count("\n", 0, found.start()) + 1
                yield f"src/{name}:{line}: {found[0]} belongs in a language pack"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
