"""List the built-in kinds of detector. A new kind is one module in this folder and one row here.

Nothing heavy is imported, since `--help` and shell completion read this table too.
"""

from typing import NamedTuple


class BuiltIn(NamedTuple):
    module: str  # relative to this folder; it has `load(argument, options)` and `OPTIONS`
    usage: str | None  # as `--help` shows it; None for a URL
    # True where each call is a request that may cost money. The runner then cuts the windows and
    # saves each answer, calls from threads, and makes no call just to time it.
    is_metered: bool = False


BUILT_IN = {
    "patterns": BuiltIn("patterns", "patterns"),
    "presidio": BuiltIn("models.presidio", "presidio"),
    "spacy": BuiltIn("models.spacy", "spacy:MODEL"),
    "hf": BuiltIn("models.hf", "hf:MODEL"),
    "onnx": BuiltIn("models.onnx", "onnx:FOLDER"),
    "openmed": BuiltIn("models.openmed", "openmed:MODEL"),
    "gliner": BuiltIn("models.gliner", "gliner:MODEL"),
    "llm": BuiltIn("llm.detector", "llm:MODEL", is_metered=True),
    "python": BuiltIn("callables", "python:MODULE:CALLABLE"),
    "command": BuiltIn("command", "command:PROGRAM"),
    "http": BuiltIn("service", None),
    "https": BuiltIn("service", None),
}
USAGES = [kind.usage for kind in BUILT_IN.values() if kind.usage] + ["union:A+B"]
