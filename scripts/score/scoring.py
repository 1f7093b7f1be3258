"""What the scorers of `docent eval --captions` share. pycocoevalcap needs Java."""

import re
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

LEVELS = ("low", "medium", "high")
Clip = dict[str, Any]
Scores: TypeAlias = NDArray[np.float64]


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


def percent(truths: list[bool]) -> Scores:
    return 100 * np.array(truths, dtype=np.float64)


def interval(scores: Scores) -> str:
    """The mean, and its 95% bootstrap interval."""
    means = np.random.default_rng(0).choice(scores, (2000, len(scores))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{scores.mean():.1f} ({low:.1f} to {high:.1f})"


def more_specific(clips: list[Clip], counts: dict[str, int]) -> Scores:
    """100 where `high` beats `low` by SCVC's equation 1, normalised over the references."""

    def rarity(text: str) -> float:
        return max((1 / counts[word] for word in words(text) if word in counts), default=0)

    least = min(rarity(text) or 1 for clip in clips for text in clip["references"])

    def specificity(text: str) -> float:
        return len(words(text)) * max(rarity(text) - least, 0)

    captions = [clip["captions"] for clip in clips]
    return percent([specificity(c["high"]) > specificity(c["low"]) for c in captions])


def repeats_a_phrase(text: str) -> bool:
    pairs = list(zip(words(text), words(text)[1:]))
    return len(set(pairs)) < len(pairs)


def word_counts(path: str) -> dict[str, int]:
    rows = (line.split() for line in Path(path).read_text().splitlines())
    return {word.lower(): int(count) for word, count in rows if count.isdigit()}
