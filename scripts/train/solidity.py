#!/usr/bin/env python3
"""Write weights/solidity.json, which tells a solid thing from a flat work in one picture.

Usage: scripts/train/solidity.py DATA     It needs torch, transformers and Pillow.
It sees only the half of the exhibits that `scripts/score/venue DATA validate` scores.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from logistic import fit
from PIL import Image, ImageOps

WEIGHTS = Path(__file__).resolve().parents[2] / "weights/solidity.json"
GRID, ATTENDED = 16, 32
# The class token has length 1. This sets how strongly the other feature is regularised beside it.
EDGE_SCALE = 2.0
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def features(model: Any, path: Path) -> list[float]:
    """As src/venue/vision/solidity.rs has them, of the picture's middle square."""
    square = np.asarray(ImageOps.fit(Image.open(path).convert("RGB"), (224, 224))) / 255
    pixels = torch.tensor((square - MEAN) / DEVIATION).float().permute(2, 0, 1)
    output = model(pixels[None], output_attentions=True)
    tokens = torch.nn.functional.normalize(output.last_hidden_state[0], dim=-1)
    attention = output.attentions[-1][0, :, 0, 1:]
    foremost = (attention / attention.sum(1, keepdim=True)).mean(0).topk(ATTENDED).indices
    grid = tokens[1:].reshape(GRID, GRID, -1)
    edge = torch.cat([grid[0], grid[:, 0], grid[:, -1]])
    likeness = (edge @ tokens[1:][foremost].T).max(1).values.mean()
    return [*tokens[0].tolist(), EDGE_SCALE * float(likeness)]


def pictures(data: Path, kind: str) -> list[list[Path]]:
    exhibits = sorted(path for path in (data / "exhibits" / kind).iterdir() if path.name != "_none")
    return [sorted(exhibit.iterdir()) for exhibit in exhibits[::2]]


def main() -> None:
    data = Path(sys.argv[1])
    solid = [
        one for kind in ("objects", "sculptures") for own in pictures(data, kind) for one in own
    ]
    flat = [own[0] for kind in ("paintings", "gallery") for own in pictures(data, kind)]
    name = "facebook/dinov2-small"
    model = transformers.AutoModel.from_pretrained(name, attn_implementation="eager").eval()
    with torch.no_grad():
        inputs = [features(model, path) for path in solid + flat]
    is_solid = np.arange(len(inputs)) < len(solid)
    # Each class counts for half.
    shares = len(inputs) / 2 / np.where(is_solid, len(solid), len(flat))
    bias, *token, edge = (round(float(one), 4) for one in fit(inputs, is_solid, shares, 1.0))
    WEIGHTS.write_text(
        json.dumps({"bias": bias, "edge": EDGE_SCALE * edge, "class_token": token}) + "\n"
    )
    print(f"{len(solid)} pictures of solid things, and {len(flat)} of flat works")


if __name__ == "__main__":
    main()
