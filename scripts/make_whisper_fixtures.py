#!/usr/bin/env python3
"""Write tests/fixtures/whisper.jsonl: what transformers makes of a second of noise.

Needs torch and transformers.
"""

import json

import numpy as np
import torch
from fixtures import FIXTURES, uniform
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

RATE = 16_000
# The start, no timestamps, and " Robot, stop."
TOKENS = [50257, 50362, 16071, 11, 2245, 13]


def every(step: int, values: torch.Tensor) -> list[float]:
    return [float(f"{value:.6g}") for value in values.flatten()[::step].tolist()]


def main() -> None:
    samples = (np.asarray(uniform(0, RATE)) - 0.5) * (np.arange(RATE) % 3000) / 3000
    features = WhisperFeatureExtractor()(samples, sampling_rate=RATE, return_tensors="pt")
    spectrum = features.input_features
    with (FIXTURES / "whisper.jsonl").open("w") as fixture:
        for size in ("tiny", "base"):
            model = WhisperForConditionalGeneration.from_pretrained(f"openai/whisper-{size}.en")
            with torch.no_grad():
                logits = model(spectrum, decoder_input_ids=torch.tensor([TOKENS])).logits
            case = {
                "model": size,
                "spectrum": every(7, spectrum[0].T[:110]),
                "tokens": TOKENS,
                "logits": every(997, logits),
            }
            print(json.dumps(case, separators=(",", ":")), file=fixture)


if __name__ == "__main__":
    main()
