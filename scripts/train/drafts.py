"""Prints weights/drafts.tsv: the words that most often follow each common word of a caption.

Usage: drafts.py DATA
"""

import json
import re
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

LEAST_COUNT = 40
LEAST_SHARE = 0.12


def main() -> None:
    data = Path(sys.argv[1])
    flickr = (data / "flickr8k/Flickr8k.token.txt").read_text().splitlines()
    coco = json.loads((data / "coco/captions_train.json").read_text())["annotations"]
    # COCO has few captions here, and they are the most like the model's.
    captions = [line.partition("\t")[2] for line in flickr] + 40 * [one["caption"] for one in coco]
    followers: dict[str, Counter[str]] = defaultdict(Counter)
    for caption in captions:
        for word, after in pairwise([":", *re.findall(r"[A-Za-z]+", caption.capitalize()), "."]):
            followers[word][after] += 1
    for word, counts in sorted(followers.items()):
        for after, count in counts.most_common(3):
            share = count / counts.total()
            if after != "." and count > LEAST_COUNT and share >= LEAST_SHARE:
                print(f"{word}\t{after}\t{share:.2f}")


if __name__ == "__main__":
    main()
