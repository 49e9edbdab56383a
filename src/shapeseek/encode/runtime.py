"""ONNX Runtime, with its telemetry off."""

import os
from pathlib import Path
from typing import Any

from shapeseek.errors import EncoderError


def open_session(graph: Path, threads: int = 1) -> Any:
    """A session that any number of threads may run at once."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # token counts differ from picture to picture
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise EncoderError(f"ONNX Runtime cannot load {graph}: {error}") from error
