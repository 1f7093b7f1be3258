#!/usr/bin/env python3
"""Write tests/fixtures/smolvlm.jsonl: transformers' outputs for both SmolVLM2 models.

Needs torch, torchvision, transformers and num2words.
Usage: make_vlm_fixtures.py [FOLDER_256M FOLDER_500M]     Without folders, the hub's models are used.
"""

import json
import sys
from typing import Any

import torch
from fixtures import FIXTURES, uniform
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

KEEP_EVERY = 97
CAPTION = " A grid of squares"


def sample(tensor: torch.Tensor) -> list[float]:
    return [float(f"{value:.5g}") for value in tensor.flatten()[::KEEP_EVERY]]


def case(size: str, source: str) -> dict[str, Any]:
    processor = AutoProcessor.from_pretrained(source, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(source, dtype=torch.float32).eval()
    tiles = (uniform(0, 48) * 256).to(torch.uint8).reshape(4, 4, 3)
    picture = Image.fromarray(tiles.repeat_interleave(128, 0).repeat_interleave(128, 1).numpy())

    def ask(question: str, answer: str) -> Any:
        content = [{"type": "image"}, {"type": "image"}, {"type": "text", "text": question}]
        chat = [{"role": "user", "content": content}]
        text = processor.apply_chat_template(chat, add_generation_prompt=True) + answer
        return model(
            **processor(text=text, images=[picture] * 2, do_resize=False, return_tensors="pt")
        )

    described = ask("Describe the image in one short sentence.", CAPTION)
    checked = ask("Is there a dog in the image?", "").logits[0, -1]
    yes, no = processor.tokenizer.encode(" Yes No")
    rows = len(processor.tokenizer.encode(CAPTION)) + 1
    return {
        "model": size,
        "image_tokens": sample(described.image_hidden_states[0]),
        "caption": CAPTION,
        "logits": sample(described.logits[0, -rows:]),
        "odds": float(checked[yes] - checked[no]),
    }


def main() -> None:
    sizes = ("256m", "500m")
    hub = [f"HuggingFaceTB/SmolVLM2-{size.upper()}-Video-Instruct" for size in sizes]
    with torch.no_grad():
        cases = [case(size, source) for size, source in zip(sizes, sys.argv[1:] or hub)]
    (FIXTURES / "smolvlm.jsonl").write_text("".join(json.dumps(one) + "\n" for one in cases))


if __name__ == "__main__":
    main()
