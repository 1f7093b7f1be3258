#!/usr/bin/env python3
"""Score the scvc engine from the files that `docent eval --captions` writes.

Usage: score_scvc.py WORD_COUNTS CAPTIONS.json...
Intervals are 95% bootstrap intervals over clips. Each later file is also compared with the first.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scoring import (
    LEVELS,
    Clip,
    Scores,
    cider,
    interval,
    more_specific,
    repeats_a_phrase,
    word_counts,
    words,
)


def refinement_cider(clips: list[Clip]) -> Scores:
    """Each clip's mean, on the words after the prompt, against the reference that gave the prompt."""
    rows = [(index, one) for index, clip in enumerate(clips) for one in clip["refinements"]]
    owners = [index for index, _ in rows]
    scores = cider(
        [" ".join(words(one["text"] or "")[2:]) for _, one in rows],
        [[" ".join(words(one["reference"])[2:])] for _, one in rows],
    )
    return np.array(np.bincount(owners, scores) / np.bincount(owners), dtype=np.float64)


def report(clips: list[Clip], counts: dict[str, int]) -> dict[str, Scores]:
    scores = {}
    for level in LEVELS:
        captions = [clip["captions"][level] for clip in clips]
        scores[level] = cider(captions, [clip["references"] for clip in clips])
        print(
            f"  {level}: CIDEr {interval(scores[level])},"
            f" {np.mean([len(words(text)) for text in captions]):.1f} words,"
            f" {len(set(captions))} different, {sum(map(repeats_a_phrase, captions))} repeat a phrase"
        )
    print(f"  high is more specific than low on {interval(more_specific(clips, counts))}%")
    asked = [one for clip in clips for one in clip["refinements"]]
    answered = [one for one in asked if one["text"]]
    starting = sum(words(one["text"])[:2] == words(one["prompt"]) for one in answered)
    scores["refinement"] = refinement_cider(clips)
    print(
        f"  refinement: CIDEr {interval(scores['refinement'])}; of {len(asked)} prompts"
        f" {len(asked) - len(answered)} have an unknown word and {starting} start their answer"
    )
    return scores


def main(table: str, *paths: str) -> None:
    counts = word_counts(table)
    first: dict[str, Scores] = {}
    for path in paths:
        clips = json.loads(Path(path).read_text())
        print(f"{Path(path).stem}, {len(clips)} clips")
        scores = report(clips, counts)
        for name, before in first.items():
            print(f"  {name}, first file minus this: {interval(before - scores[name])}")
        first = first or scores


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
