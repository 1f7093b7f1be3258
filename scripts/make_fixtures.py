#!/usr/bin/env python3
"""Write tests/fixtures: PyTorch's outputs for each backbone, and small .pth files.

Needs torch, torchvision and timm. Random parameters come from a formula that the Rust tests
repeat, so only the outputs are stored. python2.pth is written by `python2` if that is on PATH.
"""

import json
import shutil
import subprocess
from collections import OrderedDict
from typing import Any

import timm
import torch
import torchvision
from fixtures import FIXTURES, uniform

KEEP_EVERY = 8

# The layout of torchvision's VGG16 file, which Python 2 wrote with the first _rebuild_tensor.
PYTHON2 = """
import collections, cPickle, imp, struct, sys
torch, utils = imp.new_module("torch"), imp.new_module("torch._utils")
sys.modules.update({"torch": torch, "torch._utils": utils})
exec "class FloatStorage(object): pass" in torch.__dict__
exec "def _rebuild_tensor(*arguments): pass" in utils.__dict__
storage = torch.FloatStorage()
class Tensor(object):
    def __init__(self, *view): self.view = view
    def __reduce__(self): return utils._rebuild_tensor, (storage,) + self.view
def describe(thing):
    return ("storage", torch.FloatStorage, "7", "cpu", 6L, None) if thing is storage else None
state = collections.OrderedDict([("fc.weight", Tensor(0L, (2L, 3L), (3L, 1L))), ("fc.bias", Tensor(4L, (2L,), (1L,)))])
for part in [0x1950a86a20f9469cfc6c, 1001, {"little_endian": True}, state, ["7"]]:
    pickler = cPickle.Pickler(sys.stdout, 2)
    pickler.persistent_id = describe
    pickler.dump(part)
sys.stdout.write(struct.pack("<q6f", 6, *range(6)))
"""


def randomise(model: torch.nn.Module) -> dict[str, list[int]]:
    shapes = {}
    floats = {name: t for name, t in model.state_dict().items() if t.is_floating_point()}
    for seed, (name, tensor) in enumerate(sorted(floats.items()), start=1):
        values = uniform(seed, tensor.numel()).reshape(tensor.shape)
        if tensor.dim() > 1:
            values = (2 * values - 1) * (6 / tensor[0].numel()) ** 0.5
        elif name.endswith(("weight", "running_var")):
            values = values + 0.5
        else:
            values = (values - 0.5) / 5
        tensor.copy_(values)
        shapes[name] = list(tensor.shape)
    return shapes


def case(backbone: str, library: str, seeded: bool) -> dict[str, Any]:
    if library == "timm":
        name = "vgg16.tv_in1k" if backbone == "vgg16" else f"{backbone}.a1_in1k"
        model = timm.create_model(name, pretrained=not seeded, num_classes=0)
    else:
        # As its pretrained parameters are used.
        options = {"transform_input": True, "aux_logits": False, "init_weights": False}
        model = torchvision.models.get_model(
            backbone, **(options if backbone == "googlenet" else {})
        )
        if backbone == "vgg16":
            model.classifier = model.classifier[:5]
        else:
            model.fc = torch.nn.Identity()
    shapes = randomise(model) if seeded else None
    width, height = (288 if backbone.startswith("resnet") else 224), 224
    pixels = (uniform(0, height * width * 3) * 256).floor().reshape(height, width, 3)
    normalise = torchvision.transforms.Normalize(
        timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
    )
    features = model.eval()(normalise(pixels.permute(2, 0, 1) / 255)[None])[0]
    return {
        "backbone": backbone,
        "library": library,
        "shapes": shapes,
        "size": [width, height],
        "count": len(features),
        "features": [float(f"{value:.6g}") for value in features[::KEEP_EVERY]],
    }


def main() -> None:
    with torch.no_grad():
        cases = [case(name, "torchvision", True) for name in ("resnet18", "resnet50", "vgg16")]
        cases += [case(name, "timm", name == "vgg16") for name in ("resnet18", "resnet50", "vgg16")]
        cases.append(case("googlenet", "torchvision", True))
    (FIXTURES / "backbones.jsonl").write_text("".join(json.dumps(one) + "\n" for one in cases))

    numbers = torch.arange(6.0)
    state = OrderedDict([("fc.weight", numbers.reshape(2, 3)), ("fc.bias", numbers[4:])])
    state.update(torch.nn.BatchNorm1d(1).state_dict())
    torch.save(state, FIXTURES / "zip.pth")
    torch.save(state, FIXTURES / "legacy.pth", _use_new_zipfile_serialization=False)
    if shutil.which("python2"):
        (FIXTURES / "python2.pth").write_bytes(subprocess.check_output(["python2", "-c", PYTHON2]))


if __name__ == "__main__":
    main()
