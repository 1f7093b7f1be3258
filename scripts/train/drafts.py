"""Prints weights/drafts.tsv: the tokens that most often follow each one or two tokens of a caption.

Usage: drafts.py DATA TOKENIZER < CAPTIONS

CAPTIONS are docent's own, one to a line. TOKENIZER is SmolVLM2's tokenizer.json.
It needs `tokenizers` 0.23.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

from tokenizers import Tokenizer

# What one of people's captions counts for, where one of docent's counts for 1. COCO's are more alike.
FLICKR_WEIGHT = 0.1
COCO_WEIGHT = 0.5
# A context's own counts are mixed with this many from the context that is one token shorter.
SMOOTHING = 3
LEAST_COUNT = 1.5
LEAST_SHARE = 0.02

Context = tuple[str, ...]


def people_captions(data: Path) -> list[tuple[str, float]]:
    flickr = (data / "flickr8k/Flickr8k.token.txt").read_text().splitlines()
    coco = json.loads((data / "coco/captions_train.json").read_text())["annotations"]
    return [(line.partition("\t")[2], FLICKR_WEIGHT) for line in flickr] + [
        (one["caption"], COCO_WEIGHT) for one in coco
    ]


def as_written(caption: str) -> str:
    """With the colon that opens a reply, and spaced as the model spaces it."""
    caption = re.sub(r"\s+([,.'])", r"\1", caption.strip()).rstrip(". ")
    return f": {caption[:1].upper()}{caption[1:]}."


def main() -> None:
    tokenizer = Tokenizer.from_file(sys.argv[2])
    counts: dict[Context, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for caption, weight in [(line, 1.0) for line in sys.stdin] + people_captions(Path(sys.argv[1])):
        tokens = tokenizer.encode(as_written(caption), add_special_tokens=False).tokens
        for at in range(1, len(tokens)):
            for first in range(max(at - 2, 0), at + 1):
                counts[tuple(tokens[first:at])][tokens[at]] += weight

    shares: dict[Context, dict[str, float]] = {}
    for context in sorted(counts, key=lambda context: (len(context), context)):
        own, total = counts[context], sum(counts[context].values())
        if total < LEAST_COUNT:
            continue
        shorter = shares[context[1:]] if context else {}
        mixed = {
            token: (own.get(token, 0) + SMOOTHING * shorter.get(token, 0)) / (total + SMOOTHING)
            for token in sorted(own.keys() | shorter.keys())
        }
        shares[context] = {token: share for token, share in mixed.items() if share >= LEAST_SHARE}
        followers = (f"{token} {share:.2f}" for token, share in shares[context].items())
        print(" ".join(context), " ".join(followers), sep="\t")


if __name__ == "__main__":
    main()
