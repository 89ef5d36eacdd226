"""A fine-tuned network as an ONNX graph, in float32 and in int8."""

import contextlib
import gc
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from spanwright.learners.onnx import WEIGHTS_FILE, import_runtime
from spanwright.learners.transformer.adapters import merge
from spanwright.learners.transformer.int8 import rounded_rows
from spanwright.learners.transformer.network import Network
from spanwright.learners.transformer.pieces import Frame
from spanwright.learners.transformer.tagger import OnnxEncoder

_GRAPH = "graph.onnx"


class Exported:
    """A network exported in float32 and in int8.

    Both forms lie in ``folder``, and each is read only when it is asked for. The network is used up.
    """

    def __init__(self, network: Network, frame: Frame, folder: Path) -> None:
        self._folder = folder
        encoder: Any = network.cpu().eval().encoder
        merge(encoder)
        if type(table := encoder.get_input_embeddings()) is nn.Embedding:
            encoder.set_input_embeddings(_RoundedEmbedding(table.weight))
        del table
        self._heads = _export(network, frame, folder / "float32")
        network.to("meta")  # PyTorch's copy of the weights would otherwise lie beside two more
        gc.collect()

    def float32(self) -> OnnxEncoder:
        return self._open("float32")

    def int8(self) -> OnnxEncoder:
        import_runtime()
        from onnxruntime.quantization import quantize_dynamic

        source, target = self._folder / "float32" / _GRAPH, self._folder / _GRAPH
        with _quietly():
            quantize_dynamic(
                source,
                target,
                op_types_to_quantize=["MatMul"],
                per_channel=True,
                reduce_range=True,  # or sums overflow on x86 processors that lack VNNI
                nodes_to_exclude=self._heads,
                use_external_data_format=True,
            )
        _save(onnx.load(target), self._folder / "int8")
        return self._open("int8")

    def _open(self, name: str) -> OnnxEncoder:
        return OnnxEncoder(
            *(np.fromfile(self._folder / name / file, np.uint8) for file in (_GRAPH, WEIGHTS_FILE))
        )


class _RoundedEmbedding(nn.Module):
    """Int8 in either precision: the table can be most of an encoder, and loses next to nothing by it."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        rows, scales = rounded_rows(table, np.ones(table.shape[1], np.float32))
        self.rows = nn.Parameter(rows, requires_grad=False)
        self.scales = nn.Parameter(torch.from_numpy(scales)[:, None], requires_grad=False)

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.rows).float() * nn.functional.embedding(ids, self.scales)


def _export(network: Network, frame: Frame, folder: Path) -> list[str]:
    """Export to ONNX, and name the heads' nodes, which are small and not worth rounding."""
    longest = len(frame.opening) + frame.window + 2 * frame.overlap + len(frame.closing)
    with _quietly():
        program = torch.onnx.export(
            network,
            (torch.full((1, longest), 5),),
            input_names=["ids"],
            dynamic_shapes=({1: torch.export.Dim("pieces", min=1, max=longest)},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    del model.graph.value_info[:]
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this machine
    _save(model, folder)
    return [node.name for node in model.graph.node if "spread" in node.input]


def _save(model: onnx.ModelProto, folder: Path) -> None:
    """Save a graph with its weights beside it, since a graph cannot hold over 2 GB."""
    folder.mkdir()
    with contextlib.chdir(folder):  # onnx refuses if the current folder has a file of that name
        onnx.save(model, _GRAPH, save_as_external_data=True, location=WEIGHTS_FILE)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Silence the exporter and the quantiser, whose advice is meant for their own developers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
