"""pycocoevalcap's scores of the COCO-format files that `docent eval --out` writes."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocotools.coco import COCO


@cache
def meteor() -> Any:
    return Meteor()


def scores(folder: Path, name: str) -> dict[str, float]:
    """On docent's own tokens."""
    data = COCO(folder / f"{name}-references.json")
    results = data.loadRes(json.loads((folder / f"{name}-results.json").read_text()))
    both = [
        {image: [one["caption"] for one in side.imgToAnns[image]] for image in data.getImgIds()}
        for side in (data, results)
    ]
    bleus = Bleu(4).compute_score(*both)[0]
    found = {f"BLEU-{order}": bleu for order, bleu in enumerate(bleus, start=1)}
    for metric, scorer in (("ROUGE-L", Rouge()), ("CIDEr", Cider()), ("METEOR", meteor())):
        found[metric] = scorer.compute_score(*both)[0]
    return {f"{name} {metric}": 100 * score for metric, score in found.items()}
