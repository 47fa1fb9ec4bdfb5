"""Runs an ONNX network under OpenVINO, with its telemetry kept out."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

import cv2
import numpy as np

from angiometry.errors import ModelError

# OpenVINO's converter opens connections and writes to the home folder as it is imported.
_CONVERTER = "openvino.tools.ovc"
_import_lock = threading.Lock()


@contextmanager
def without_module(name: str) -> Iterator[None]:
    blocked = name not in sys.modules
    if blocked:
        sys.modules[name] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        if blocked:
            del sys.modules[name]


@cache
def quiet_openvino() -> ModuleType:
    """Import OpenVINO without its converter, which the host can still import later."""
    with _import_lock, without_module(_CONVERTER):
        import openvino
    return openvino


@cache
def _core() -> Any:
    return quiet_openvino().Core()


class Network:
    """A network that takes (1, channels, h, w) and gives (1, 1, h, w) logits."""

    def __init__(self, onnx: bytes) -> None:
        self._onnx = onnx
        self._lock = threading.Lock()
        # Fixed shapes run faster than open ones, and a study has only a few.
        self._request = lru_cache(maxsize=6)(self._compile)

    def probability(self, prepared: np.ndarray) -> np.ndarray:
        """Vessel probabilities (h, w) for one prepared image (channels, h, w)."""
        # The network writes straight into an array of the caller's own, which spares a copy.
        found = np.empty((1, 1, *prepared.shape[1:]), np.float32)
        with self._lock:
            request = self._request(prepared.shape, cv2.getNumThreads())
            request.set_output_tensor(quiet_openvino().Tensor(found, shared_memory=True))
            request.infer(prepared[None], share_inputs=True, share_outputs=True)
        return found[0, 0]

    def _compile(self, shape: tuple[int, ...], threads: int) -> Any:
        openvino = quiet_openvino()
        try:
            graph = _core().read_model(self._onnx)
            graph.reshape([1, *shape])
        except RuntimeError as error:
            raise ModelError(
                "The model's network is damaged or does not fit its model.json."
            ) from error
        logits = graph.get_results()[0].input_value(0)
        graph = openvino.Model([openvino.opset13.sigmoid(logits)], graph.get_parameters())
        settings = {
            "INFERENCE_NUM_THREADS": threads,
            # Left alone, some processors pick half precision and so give other masks.
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,
        }
        return _core().compile_model(graph, "CPU", settings).create_infer_request()
