"""ONNX Runtime, with which every neural model tags."""

import os
from typing import Any

from spanwright.kernels import UInt8Array

# The name by which a graph refers to weights that are kept beside it.
WEIGHTS_FILE = "weights"


def import_runtime() -> Any:
    # Its official builds report usage to their maker unless this is set before they load.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def open_session(graph: bytes, weights: UInt8Array | None = None) -> Any:
    runtime = import_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # more cores are better spent on more windows or documents
    if weights is not None:
        options.add_external_initializers_from_files_in_memory([WEIGHTS_FILE], [weights], [len(weights)])
    return runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
