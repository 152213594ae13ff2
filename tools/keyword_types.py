"""Write the source of `api/keywords.py` from the declared options. `publish_contract` calls it."""

from leakbound.analysis.threshold.costs import Stakes
from leakbound.analysis.threshold.rates import Bare
from leakbound.core.options import DETECTING, ONE_INPUT, OPTIONS

_HEAD = '''\
"""Give editors and type checkers the types of the public functions' `**options`.

Generated from `core/options.py` by `tools/publish_contract.py`: do not edit.
Passing None is the same as leaving an option out.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from leakbound.core.files import StrPath
from leakbound.detectors.running.filters import FilterSource
from leakbound.formats.files.source import Documents
'''


def keywords_source():
    shared, single, running = map(_types, (OPTIONS, ONE_INPUT, DETECTING))
    any_input = {name: kind for name, kind in single.items() if name in shared}
    text = {"show_text": running.pop("show_text")}
    own = {name: str(kind) for one in (Stakes, Bare) for name, kind in one.__annotations__.items()}
    classes = [
        _class("_AnyInput", "TypedDict", None, any_input),
        _class("ReadKeywords", "_AnyInput", "a function with one input", single, any_input),
        _class("_Running", "TypedDict", None, running),
        _class("DetectKeywords", "_Running", "`detect`", text),
        _class(
            "ScoringKeywords",
            "_AnyInput, _Running",
            "reading gold and predictions, counting, and intervals",
            shared,
            any_input | running | text,
        ),
        _class("Keywords", "ScoringKeywords, DetectKeywords", "`evaluate`", {}),
        _class("ThresholdKeywords", "Keywords", "`threshold`", own),
    ]
    return "\n\n".join([_HEAD, *classes])


def _types(options):
    def written(kind):
        return kind.__name__ if type(kind) is type else str(kind)

    return {name: f"{one.keyword or written(one.type)} | None" for name, one in options.items()}


def _class(name, bases, purpose, types, inherited=()):
    docstring = f'    """The options of {purpose}."""\n' if purpose else ""
    fields = "".join(f"    {key}: {kind}\n" for key, kind in types.items() if key not in inherited)
    body = "\n".join(filter(None, [docstring, fields]))
    return f"class {name}({bases}, total=False):\n{body}"
