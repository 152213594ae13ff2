"""How much does a PII detector leak on documents like yours, and how sure can you be?"""

import importlib
from typing import TYPE_CHECKING, Any

from leakbound.core.version import __version__ as __version__

if TYPE_CHECKING:
    from leakbound.api.audit import audit as audit
    from leakbound.api.check import check as check
    from leakbound.api.compare import compare as compare
    from leakbound.api.convert import convert as convert
    from leakbound.api.curve import curve as curve
    from leakbound.api.detect import detect as detect
    from leakbound.api.errors import errors as errors
    from leakbound.api.evaluate import Evaluation as Evaluation
    from leakbound.api.evaluate import evaluate as evaluate
    from leakbound.api.inspect import inspect as inspect
    from leakbound.api.lock import lock as lock
    from leakbound.api.plan import plan as plan
    from leakbound.api.probe import probe as probe
    from leakbound.api.read import read as read
    from leakbound.api.redact import redact as redact
    from leakbound.api.redact import redactor as redactor
    from leakbound.api.review import review as review
    from leakbound.api.sample import sample as sample
    from leakbound.api.synth import synth as synth
    from leakbound.api.threshold import threshold as threshold
    from leakbound.api.train import export as export
    from leakbound.api.train import train as train
    from leakbound.core.documents import Document as Document
    from leakbound.core.documents import Span as Span
    from leakbound.core.errors import DetectorError as DetectorError
    from leakbound.core.errors import InputError as InputError
    from leakbound.stored import load as load

# Each is imported on first use, so that `leakbound --help` loads no heavy library.
_EXPORTS = {
    "DetectorError": "core.errors",
    "Document": "core.documents",
    "Evaluation": "api.evaluate",
    "InputError": "core.errors",
    "Span": "core.documents",
    "audit": "api.audit",
    "check": "api.check",
    "compare": "api.compare",
    "convert": "api.convert",
    "curve": "api.curve",
    "detect": "api.detect",
    "errors": "api.errors",
    "evaluate": "api.evaluate",
    "export": "api.train",
    "inspect": "api.inspect",
    "load": "stored",
    "lock": "api.lock",
    "plan": "api.plan",
    "probe": "api.probe",
    "read": "api.read",
    "redact": "api.redact",
    "redactor": "api.redact",
    "review": "api.review",
    "sample": "api.sample",
    "synth": "api.synth",
    "threshold": "api.threshold",
    "train": "api.train",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'leakbound' has no attribute {name!r}")
    return getattr(importlib.import_module(f"leakbound.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
