"""DINOv2's weights as an ONNX graph with 8-bit products, so that no PyTorch is needed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Singles = NDArray[np.float32]

_WIDTH, _HEADS, _PATCH_VALUES = 384, 6, 14 * 14 * 3
_MEAN, _DEVIATION = 255 * np.array([0.485, 0.456, 0.406]), 255 * np.array([0.229, 0.224, 0.225])
_LARGEST_WEIGHT = 63  # processors without VNNI overflow on larger ones, and would give other answers
_EXTRAS = "com.microsoft"
_POSITIONS, _PATCHES = "embeddings.position_embeddings", "embeddings.patch_embeddings.projection"


def build_graph(weights: Mapping[str, Singles], tapped_blocks: Sequence[int]) -> bytes:
    """It takes `patches` (1, n, 588) of RGB values from 0 to 255, and `positions` (n, 384).

    It gives `tokens` (1, n + 1, 768): the outputs of two blocks, with the class token first.
    """
    graph = _Graph()
    projection = _projection(weights)
    patches = graph.node("MatMul", "patches", graph.constant(projection.reshape(_PATCH_VALUES, _WIDTH)))
    first = graph.constant(weights["embeddings.cls_token"] + weights[_POSITIONS][0, 0])
    tokens = graph.node("Concat", first, graph.node("Add", patches, "positions"), axis=1)
    taps = []
    for number in range(max(tapped_blocks)):
        prefix = f"encoder.layer.{number}."
        block = {name.removeprefix(prefix): each for name, each in weights.items() if name.startswith(prefix)}
        tokens = _block(graph, tokens, block)
        if number + 1 in tapped_blocks:
            taps.append(graph.normalised(tokens, np.ones(_WIDTH), np.zeros(_WIDTH)))
    graph.nodes.append(helper.make_node("Concat", taps, ["tokens"], axis=2))
    inputs = [
        helper.make_tensor_value_info("patches", TensorProto.FLOAT, [1, "n", _PATCH_VALUES]),
        helper.make_tensor_value_info("positions", TensorProto.FLOAT, ["n", _WIDTH]),
    ]
    output = helper.make_tensor_value_info("tokens", TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "dinov2-small", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_EXTRAS, 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())


def position_table(weights: Mapping[str, Singles]) -> Singles:
    """For 37 x 37 tokens, and resized for any other grid. It includes the patches' bias."""
    bias = weights[f"{_PATCHES}.bias"] - (_MEAN @ _projection(weights)).sum(axis=(0, 1))
    return np.asarray((weights[_POSITIONS][0, 1:] + bias).reshape(37, 37, _WIDTH), np.float32)


def _projection(weights: Mapping[str, Singles]) -> NDArray[Any]:
    """By row, column, colour and feature, for pixels that are not normalised."""
    return np.asarray(weights[f"{_PATCHES}.weight"].transpose(2, 3, 1, 0) / _DEVIATION[:, None])


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, values: NDArray[Any], kind: type = np.float32) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values, kind), name))
        return name

    def node(self, operation: str, *inputs: str, **details: Any) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, inputs, [name], **details))
        return name

    def normalised(self, tokens: str, gain: NDArray[Any], bias: NDArray[Any]) -> str:
        return self.node("LayerNormalization", tokens, self.constant(gain), self.constant(bias), epsilon=1e-6)

    def product(self, tokens: str, matrix: Singles, bias: Singles) -> str:
        steps = np.abs(matrix).max(axis=1) / _LARGEST_WEIGHT + 1e-12
        rounded = self.constant(np.rint(matrix.T / steps), np.int8)
        inputs = tokens, rounded, self.constant(steps), "", self.constant(bias)
        return self.node("DynamicQuantizeMatMul", *inputs, domain=_EXTRAS)


def _block(graph: _Graph, tokens: str, weights: Mapping[str, Singles]) -> str:
    def layer(name: str) -> tuple[Singles, Singles]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def added(change: str, name: str, scale: str) -> str:
        (matrix, bias), factors = layer(name), weights[f"{scale}.lambda1"]
        return graph.node("Add", tokens, graph.product(change, matrix * factors[:, None], bias * factors))

    normal = graph.normalised(tokens, *layer("norm1"))
    roles = [graph.product(normal, *layer(f"attention.attention.{r}")) for r in ("query", "key", "value")]
    attended = graph.node("MultiHeadAttention", *roles, domain=_EXTRAS, num_heads=_HEADS)
    tokens = added(attended, "attention.output.dense", "layer_scale1")
    widened = graph.product(graph.normalised(tokens, *layer("norm2")), *layer("mlp.fc1"))
    return added(graph.node("Gelu", widened, domain=_EXTRAS), "mlp.fc2", "layer_scale2")
