#!/usr/bin/env python3
"""Write tests/fixtures/metrics.json: what pycocoevalcap and scikit-learn make of seeded random cases."""

import json
import random
from pathlib import Path

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from sklearn.metrics import average_precision_score


def main() -> None:
    rng = random.Random(0)

    def sentence(least: int, most: int) -> str:
        return " ".join(rng.choices("aaabbcde", k=rng.randint(least, most)))

    pairs = [(sentence(0, 9), [sentence(1, 14) for _ in range(1 + n % 4)]) for n in range(40)]
    both = (
        {key: references for key, (_, references) in enumerate(pairs)},
        {key: [candidate] for key, (candidate, _) in enumerate(pairs)},
    )
    # Few scores, so that many are tied.
    rankings = [[(rng.randint(0, 4), rng.random() < 0.4) for _ in range(n)] for n in range(1, 21)]
    expected = {
        "pairs": pairs,
        "bleu": Bleu(4).compute_score(*both)[0],
        "rouge": Rouge().compute_score(*both)[1].tolist(),
        "cider": Cider().compute_score(*both)[1].tolist(),
        "rankings": [
            (
                one,
                average_precision_score(
                    [is_wanted for _, is_wanted in one], [score for score, _ in one]
                ),
            )
            for one in rankings
        ],
    }
    path = Path(__file__).resolve().parent.parent / "tests/fixtures/metrics.json"
    path.write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
