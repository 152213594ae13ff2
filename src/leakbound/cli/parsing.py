"""Parse a command's arguments, and speak up when a flag that takes one value is given twice."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from leakbound.cli.output import show_notices
from leakbound.cli.stale import stale_on_error
from leakbound.core.errors import Fault, InputError
from leakbound.formats.key_names import renames

_CHECK_OUTPUTS = ("html", "output", "markdown", "junit")
_ONE_DETECTOR = Fault(
    "--detector is given more than once, and one run scores one detector",
    "To run several together, write --detector union:A+B. To set them side by side, use "
    "leakbound compare.",
)


def checked_parse(
    command: Any, ctx: Any, args: list[str], parse: Callable[[Any, list[str]], list[str]]
) -> list[str]:
    """Call `parse`, after a lenient pass that finds repeated flags and the outputs of a check."""
    if ctx.resilient_parsing:  # shell completion
        return parse(ctx, args)
    # The command keeps the help flags of the first context that it sees, and the parent has -h.
    lenient = command.context_class(
        command, ctx.parent, resilient_parsing=True, ignore_unknown_options=True
    )
    values, _, given = command.make_parser(lenient).parse_args(list(args))
    names = _CHECK_OUTPUTS if command.name == "check" else ()
    with stale_on_error([Path(values[name]) for name in names if values.get(name)]):
        _refuse_repeated_roles(args)
        rest = parse(ctx, args)
    if notices := _repeat_notices(given):
        show_notices(notices)
    return rest


def _refuse_repeated_roles(args: list[str]) -> None:
    """A role may not be named twice, whether in one --columns or in two."""
    words = [word for arg in args for word in (arg.split("=", 1) if arg[:2] == "--" else [arg])]
    for flag in ("--columns", "--predictions-columns"):
        values = [value for word, value in pairwise(words) if word == flag]
        if len(values) > 1:
            renames(",".join(values))


def _repeat_notices(given: Iterable[Any]) -> list[str]:
    """`given` holds a parameter for each time that it occurs on the command line."""
    notices = []
    for option, times in Counter(given).items():
        if times == 1 or option.param_type_name != "option" or option.multiple or option.is_flag:
            continue
        if option.name == "detector":
            raise InputError(_ONE_DETECTOR)
        # The values are not quoted: one may hold a key or a password.
        flag = max(option.opts, key=len)
        notices.append(f"{flag} is given {times} times; only the last one is used.")
    return notices
