"""The three encoders in ONNX Runtime, in f32 and with all of its optimisations."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file, save_file

VGG_STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))


class Graph:
    def __init__(self, weights: dict[str, Any]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Each input is an earlier node's name, or an array."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                array = np.ascontiguousarray(value)
                value = f"constant{len(self.constants)}"
                self.constants.append(numpy_helper.from_array(array, value))
            names.append(value)
        self.nodes.append(
            helper.make_node(operator, names, [f"node{len(self.nodes)}"], **attributes)
        )
        return f"node{len(self.nodes) - 1}"

    def parameters(self, layer: str, *kinds: str) -> list[Any]:
        names = (f"{layer}.{kind}" for kind in kinds or ("weight", "bias"))
        return [self.weights[name] for name in names if name in self.weights]

    def conv(self, x: str, layer: str, stride: int = 1) -> str:
        size = self.weights[f"{layer}.weight"].shape[-1]
        pads = [size // 2 * (size % 2)] * 4
        return self.add("Conv", x, *self.parameters(layer), strides=[stride] * 2, pads=pads)

    def linear(self, x: str, layer: str) -> str:
        weight, *bias = self.parameters(layer)
        x = self.add("MatMul", x, weight.T)
        return self.add("Add", x, *bias) if bias else x


class Session:
    def __init__(self, graph: Graph, output: str, side: int, threads: int) -> None:
        shape = (1, 3, side, side)
        image = helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        model = helper.make_model(
            helper.make_graph(graph.nodes, "peer", [image], [result], graph.constants),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
            ir_version=9,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Its threads must not go on spinning through the next program's turn.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        self.image = np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)

    def time(self) -> dict[str, float]:
        began = time.perf_counter()
        self.session.run(None, {"image": self.image})
        return {"encode": 1000 * (time.perf_counter() - began)}


def tower(checkpoint: Path, threads: int) -> Session:
    graph, vision = Graph(load_file(checkpoint)), "model.vision_model"

    def norm(x: str, layer: str) -> str:
        return graph.add("LayerNormalization", x, *graph.parameters(layer), epsilon=1e-6)

    x = graph.conv("image", f"{vision}.embeddings.patch_embedding", 16)
    x = graph.add("Transpose", graph.add("Reshape", x, [1, 768, 1024]), perm=[0, 2, 1])
    x = graph.add("Add", x, *graph.parameters(f"{vision}.embeddings.position_embedding"))
    for layer in (f"{vision}.encoder.layers.{index}" for index in range(12)):
        h = norm(x, f"{layer}.layer_norm1")
        qkv = [graph.linear(h, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
        h = graph.add("MultiHeadAttention", *qkv, num_heads=12, domain="com.microsoft")
        x = graph.add("Add", x, graph.linear(h, f"{layer}.self_attn.out_proj"))
        h = graph.linear(norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1")
        h = graph.add("Gelu", h, approximate="tanh")
        x = graph.add("Add", x, graph.linear(h, f"{layer}.mlp.fc2"))
    x = graph.add("Reshape", norm(x, f"{vision}.post_layernorm"), [8, 4, 8, -1])
    x = graph.add("Reshape", graph.add("Transpose", x, perm=[0, 2, 1, 3]), [64, -1])
    return Session(graph, graph.linear(x, "model.connector.modality_projection.proj"), 512, threads)


def resnet50(checkpoint: Path, threads: int) -> Session:
    graph = Graph(load_file(checkpoint))

    def unit(x: str, conv: str, norm: str, stride: int = 1) -> str:
        statistics = graph.parameters(norm, "weight", "bias", "running_mean", "running_var")
        return graph.add("BatchNormalization", graph.conv(x, conv, stride), *statistics)

    x = graph.add("Relu", unit("image", "conv1", "bn1", 2))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, count in enumerate((3, 4, 6, 3), start=1):
        for index in range(count):
            block, stride = f"layer{stage}.{index}", 2 if stage > 1 and index == 0 else 1
            h = graph.add("Relu", unit(x, f"{block}.conv1", f"{block}.bn1"))
            h = graph.add("Relu", unit(h, f"{block}.conv2", f"{block}.bn2", stride))
            h = unit(h, f"{block}.conv3", f"{block}.bn3")
            if index == 0:
                x = unit(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            x = graph.add("Relu", graph.add("Add", h, x))
    return Session(graph, graph.add("GlobalAveragePool", x), 224, threads)


def vgg16(checkpoint: Path, threads: int) -> Session:
    """With seeded random parameters, which it writes to `checkpoint` in torchvision's layout."""
    graph, rng = Graph({}), np.random.default_rng(0)

    def layer(name: str, *shape: int) -> str:
        deviation = (2 / np.prod(shape[1:]).item()) ** 0.5
        graph.weights[f"{name}.weight"] = deviation * rng.standard_normal(shape, np.float32)
        graph.weights[f"{name}.bias"] = np.zeros(shape[0], np.float32)
        return name

    x, inputs, number = "image", 3, 0
    for outputs, count in VGG_STAGES:
        for _ in range(count):
            x = graph.add("Relu", graph.conv(x, layer(f"features.{number}", outputs, inputs, 3, 3)))
            inputs, number = outputs, number + 2
        x, number = graph.add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]), number + 1
    x = graph.add("Flatten", x)
    for name, inputs in (("classifier.0", 512 * 7 * 7), ("classifier.3", 4096)):
        x = graph.add("Relu", graph.linear(x, layer(name, 4096, inputs)))
    save_file(graph.weights, checkpoint)
    return Session(graph, x, 224, threads)
