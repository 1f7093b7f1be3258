#!/usr/bin/env python3
"""Score the files that `docent eval --captions` writes, with pycocoevalcap (which needs Java).

Usage: score.py WORD_COUNTS CAPTIONS.json...
Intervals are 95% bootstrap intervals over clips. Each later file is also compared with the first.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

LEVELS = ("low", "medium", "high")
Clip = dict[str, Any]
Scores = NDArray[np.float64]


def words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


def cider(candidates: list[str], references: list[list[str]]) -> Scores:
    groups = [[candidate, *others] for candidate, others in zip(candidates, references)]
    tokens = PTBTokenizer().tokenize(
        {key: [{"caption": text} for text in group] for key, group in enumerate(groups)}
    )
    _, scores = Cider().compute_score(
        {key: group[1:] for key, group in tokens.items()},
        {key: group[:1] for key, group in tokens.items()},
    )
    return np.array(100 * scores, dtype=np.float64)


def refinement_cider(clips: list[Clip]) -> Scores:
    """Each clip's mean, on the words after the prompt, against the reference that gave the prompt."""
    rows = [(index, one) for index, clip in enumerate(clips) for one in clip["refinements"]]
    owners = [index for index, _ in rows]
    scores = cider(
        [" ".join(words(one["text"] or "")[2:]) for _, one in rows],
        [[" ".join(words(one["reference"])[2:])] for _, one in rows],
    )
    return np.array(np.bincount(owners, scores) / np.bincount(owners), dtype=np.float64)


def interval(scores: Scores) -> str:
    means = np.random.default_rng(0).choice(scores, (2000, len(scores))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{scores.mean():.1f} ({low:.1f} to {high:.1f})"


def share_more_specific(clips: list[Clip], counts: dict[str, int]) -> float:
    """How often `high` beats `low` by SCVC's equation 1, normalised over the references."""

    def rarity(text: str) -> float:
        return max((1 / counts[word] for word in words(text) if word in counts), default=0)

    least = min(rarity(text) or 1 for clip in clips for text in clip["references"])

    def specificity(text: str) -> float:
        return len(words(text)) * max(rarity(text) - least, 0)

    captions = [clip["captions"] for clip in clips]
    return float(np.mean([specificity(c["high"]) > specificity(c["low"]) for c in captions]))


def repeats_a_phrase(text: str) -> bool:
    pairs = list(zip(words(text), words(text)[1:]))
    return len(set(pairs)) < len(pairs)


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
    print(f"  high is more specific than low on {share_more_specific(clips, counts):.0%}")
    asked = [one for clip in clips for one in clip["refinements"]]
    answered = [one for one in asked if one["text"]]
    starting = sum(words(one["text"])[:2] == words(one["prompt"]) for one in answered)
    scores["refinement"] = refinement_cider(clips)
    print(
        f"  refinement: CIDEr {interval(scores['refinement'])}; of {len(asked)} prompts"
        f" {len(asked) - len(answered)} have an unknown word and {starting} start their answer"
    )
    return scores


def main(word_counts: str, *paths: str) -> None:
    rows = (line.split() for line in Path(word_counts).read_text().splitlines())
    counts = {word.lower(): int(count) for word, count in rows if count.isdigit()}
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
