"""A trained network to a model folder, which runs without torch."""

import copy
import io
import json
import logging
import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np
import onnx
import torch
from safetensors.torch import save
from torch import nn

from angiometry.io.folders import write_all_new
from angiometry.segmentation.model import MODEL_FORMAT, Model
from angiometry.segmentation.runtime import quiet_openvino, without_module
from angiometry.training.networks.small import SmallNet

WEIGHTS = "weights.safetensors"
INPUT = "image"
OPSET = 17
TRACED_SIDE = 64


def save_model(
    folder: Path, network: nn.Module, graph: bytes, model: Model, about: Mapping[str, object]
) -> None:
    """Write the graph, the weights to train on from, and last the card that makes them a model."""
    weights = {
        # Half precision halves the file, and only normalisation statistics need more.
        name: (tensor.half() if tensor.ndim == 4 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    use = ("preparation", "threshold", "frame_side", "tile_side")
    card = {"format_version": MODEL_FORMAT, **{name: getattr(model, name) for name in use}, **about}
    text = json.dumps(card, indent=2) + "\n"
    files = {WEIGHTS: save(weights), "model.onnx": graph, "model.json": text.encode()}
    write_all_new({folder / name: content for name, content in files.items()}, overwrite=True)


def to_onnx(network: nn.Module, channels: int = 1) -> bytes:
    """A float32 graph that takes any number of images of any size."""
    traced = copy.deepcopy(network).cpu().eval()
    if isinstance(traced, SmallNet):
        traced.widen_head()
    open_axes = {0: "n", 2: "h", 3: "w"}
    graph = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is the older one, but it is quick and records no source paths.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            traced,
            (torch.zeros(1, channels, TRACED_SIDE, TRACED_SIDE),),
            graph,  # type: ignore[arg-type]
            input_names=[INPUT],
            output_names=["logits"],
            dynamic_axes={INPUT: open_axes, "logits": open_axes},
            opset_version=OPSET,
            dynamo=False,
        )
    return graph.getvalue()


def to_int8(graph: bytes, prepared: Sequence[np.ndarray]) -> bytes:
    """The graph in 8-bit integers, with ranges taken from prepared (channels, h, w) images."""
    nncf = _quiet_nncf()
    # Processors without VNNI sum products in 16 bits, which only 7-bit weights cannot overflow.
    advanced = nncf.AdvancedQuantizationParameters(overflow_fix=nncf.OverflowFix.ENABLE)
    with redirect_stdout(io.StringIO()):  # Its progress bars have no switch.
        quantised = nncf.quantize(
            onnx.load_from_string(graph),
            nncf.Dataset([{INPUT: image[None]} for image in prepared]),
            subset_size=len(prepared),
            advanced_parameters=advanced,
        )
    return quantised.SerializeToString()


@cache
def _quiet_nncf() -> ModuleType:
    """Import NNCF and the two runtimes that it loads, all without their telemetry."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    quiet_openvino()
    # NNCF's own switch comes too late: by then its telemetry has written to the home folder.
    with without_module("openvino_telemetry"):
        import nncf
    nncf.set_log_level(logging.ERROR)
    return nncf
