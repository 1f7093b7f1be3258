"""What the scripts that write test fixtures share."""

from pathlib import Path

import numpy as np
import torch

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures"


def uniform(seed: int, count: int) -> torch.Tensor:
    """From 0 to 1."""
    x = np.arange(count, dtype=np.uint32) + np.uint32(seed * 0x9E3779B9 % 2**32)
    for _ in range(2):
        x = (x ^ (x >> np.uint32(16))) * np.uint32(0x45D9F3B)
    return torch.from_numpy((x >> np.uint32(8)).astype(np.float32) / 2**24)
