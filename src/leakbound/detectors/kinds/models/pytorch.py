"""Choose a device and describe a model, for the detectors that run on PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import quoted
from leakbound.detectors.adapting.extras import require
from leakbound.detectors.base import DetectorOptions

_PRECISIONS = {"float32": "fp32", "float16": "fp16", "bfloat16": "bf16", "float64": "fp64"}


def prepare_device(options: DetectorOptions, extra: str) -> Any:
    """Return the device that was asked for. A missing one is an error, with no fallback."""
    torch = require("torch", extra)
    if options.threads:
        torch.set_num_threads(options.threads)
    name = options.device or "cpu"
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (AssertionError, ImportError, RuntimeError):
        remedy = "Give --device cpu, or cuda, cuda:N or mps with a PyTorch built for it."
        raise InputError(Fault(f"PyTorch has no device {quoted(name)} here", remedy)) from None
    return device


def device_name(device: Any) -> str:
    if device.type == "cuda":
        return f"cuda ({require('torch', 'hf').cuda.get_device_name(device)})"
    return str(device.type)


def precision_of(model: Any) -> str:
    """Name the type of the loaded weights, such as `fp32`."""
    quantisation = getattr(model.config, "quantization_config", None)
    name = str(next(model.parameters()).dtype).removeprefix("torch.")
    return _PRECISIONS.get(name, name) + (", quantised" if quantisation else "")


@contextmanager
def without_progress_bars(extra: str) -> Iterator[None]:
    logging = require("transformers", extra).utils.logging
    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()
