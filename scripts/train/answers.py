#!/usr/bin/env python3
"""Write weights/answers.json and answers-across.json, by which a curator's sentence is chosen. Then build again.

Usage: scripts/train/answers.py DOCENT OUT [answers|answers-across]
It needs numpy, jiwer and ffmpeg. OUT is a scratch folder.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "score"))
from asking import ROOT, Run
from score_languages import CODES, ask_in
from score_venue_questions import FIXTURES, Asked, ask_all

SETS = ("train", "validate", "catalogue/train", "catalogue/validate")
PENALTY = 0.2
FOLDS = 5


def weights_from(asked: list[Asked]) -> Any:
    """A softmax regression over each question's passages and a none that scores 0, by Newton's method."""
    weights = np.zeros(len(asked[0].passages[0][2]))
    # A passage's first feature is the constant one.
    ridge = np.diag([0.0] + [PENALTY] * (len(weights) - 1))
    for _ in range(30):
        slope, curvature = ridge @ weights, ridge.copy()
        for one in asked:
            x = np.array([features for _, _, features in one.passages])
            odds = np.exp(x @ weights)
            right = odds * [one.is_answered_by(text) for _, text, _ in one.passages]
            chance = odds / (1 + odds.sum())
            slope += x.T @ (chance - right / (right.sum() or 1))
            curvature += x.T * chance @ x - np.outer(chance @ x, chance @ x)
        # A whole step from zero can overshoot.
        weights -= 0.4 * np.linalg.solve(curvature, slope)
    return weights


def print_cross_validation(asked: list[Asked]) -> None:
    """What each threshold would give, for setting `ANSWERS_FROM` in src/venue/facts."""
    best = []
    for fold in range(FOLDS):
        weights = weights_from(
            [one for at, one in enumerate(asked) if at % FOLDS != fold and one.passages]
        )
        for one in (one for one in asked[fold::FOLDS] if one.passages):
            *others, (score, text) = sorted((weights @ x, text) for _, text, x in one.passages)
            score -= np.log(1 + sum(np.exp(other) for other, _ in others))
            best.append((score, one.is_answered_by(text), not one.answer))
    for least in (-0.5, 0.0, 0.4, 1.0, 1.5):
        right = sum(is_it if score >= least else has_none for score, is_it, has_none in best)
        wrong = sum(score >= least and not is_it for score, is_it, _ in best)
        print(f"from {least}: {right} right and {wrong} wrong, of {len(best)}")


def main() -> None:
    run = Run(sys.argv[1], FIXTURES, "validate", Path(sys.argv[2]).resolve())
    run.out.mkdir(parents=True, exist_ok=True)
    sets = {
        "answers": lambda: [one for name in SETS for one in ask_all(run, FIXTURES / name)],
        # A question's translations are 60 apart, and so fall in one fold.
        "answers-across": lambda: [one for code in CODES for one in ask_in(run, code)],
    }
    for name in sys.argv[3:] or sets:
        asked = sets[name]()
        print_cross_validation(asked)
        fitted = weights_from([one for one in asked if one.passages])
        weights = [round(float(weight), 2) for weight in fitted]
        (ROOT / f"weights/{name}.json").write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
