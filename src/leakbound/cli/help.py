"""Format `--help` as plain text that fits 80 columns.

A command's docstring is a one-line summary, any further paragraphs, and then its examples: lines
that start with `leakbound`. The list of commands shows the summary and the first example.
"""

import inspect
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

_STATUSES = (
    "Exit status: 0 fine, 1 a gate failed, 2 bad input, 3 not enough evidence, 4 something broke."
)
# By command, the options that most people need, in the order in which its help lists them first.
_COMMON = {
    "evaluate": (
        *("detector", "by", "only", "floor", "ceiling", "threshold", "match", "labels"),
        *("cluster", "html", "output", "json"),
    )
}
_FLAG_COLUMN, _NAME_COLUMN = 26, 13


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from leakbound.cli.parsing import checked_parse

        return checked_parse(self, ctx, args, super().parse_args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        prose, examples = _parts(self.help)
        shown: list[Any] = [
            one for one in self.get_params(ctx) if not getattr(one, "hidden", False)
        ]
        names = [
            one.metavar if one.required else f"[{one.metavar}]"
            for one in shown
            if one.param_type_name == "argument"
        ]
        names += [f"{one.opts[0]} {one.metavar}" for one in shown if one.required and _flags(one)]
        lines = [" ".join(["Usage:", ctx.command_path, *names, "[OPTIONS]"])]
        for paragraph in prose:
            lines += ["", *_wrapped(paragraph)]
        lines += [*_heading("Examples"), *(f"  {example}" for example in examples)]
        formatter.write("\n".join([*lines, *_panels(shown, _COMMON.get(self.name or "", ()))]))


def listing_of(
    tasks: Mapping[str, Sequence[str]], function: Callable[[str], object]
) -> type[TyperGroup]:
    """A root command whose help lists these subcommands, whether or not they were built."""

    class Listing(TyperGroup):
        def format_help(self, ctx: Any, formatter: Any) -> None:
            lines = ["Usage: leakbound COMMAND [OPTIONS]", "", *_wrapped(self.help or "")]
            for task, names in tasks.items():
                lines += _heading(task)
                for name in names:
                    prose, examples = _parts(function(name).__doc__)
                    lines += _row(name, prose[0], _NAME_COLUMN)
                    lines.append(" " * _NAME_COLUMN + _styled(f"$ {examples[0]}", dim=True))
            lines += _panels(self.get_params(ctx))
            lines += ["", "leakbound COMMAND --help shows a command's options."]
            formatter.write("\n".join([*lines, *_wrapped(_STATUSES)]))

    return Listing


def _parts(docstring: str | None) -> tuple[list[str], list[str]]:
    """The paragraphs of prose, and the examples."""
    lines = inspect.cleandoc(docstring or "").splitlines()
    examples = [line for line in lines if line.startswith("leakbound ")]
    prose = "\n".join(line for line in lines if line not in examples).strip()
    return [" ".join(one.split()) for one in prose.split("\n\n")], examples


def _panels(parameters: Iterable[Any], common: Sequence[str] = ()) -> list[str]:
    rest = "More options" if common else "Options"
    panels: dict[str, list[str]] = {"Arguments": [], "Common options": [], rest: []}
    places = {name: place for place, name in enumerate(common)}
    for one in sorted(parameters, key=lambda one: places.get(one.name, len(places))):
        flags = _flags(one)
        panel = getattr(one, "rich_help_panel", None) or (rest if flags else "Arguments")
        if one.name in common:
            panel = "Common options"
        value = "" if getattr(one, "is_flag", False) else one.metavar
        name = f"{flags} {value}".strip()
        panels.setdefault(panel, []).extend(_row(name, one.help or "", _FLAG_COLUMN))
    return [line for panel, rows in panels.items() if rows for line in (*_heading(panel), *rows)]


def _flags(parameter: Any) -> str:
    is_option = parameter.param_type_name == "option"
    return ", ".join(sorted(parameter.opts, key=len)) if is_option else ""


def _row(name: str, text: str, column: int) -> list[str]:
    """A name too long for its column gets a line to itself."""
    lines, start = _wrapped(text, column), f"  {name}  "
    if len(start) > column:
        return [start.rstrip(), *lines]
    return [start + lines[0][len(start) :], *lines[1:]]


def _wrapped(text: str, indent: int = 0) -> list[str]:
    width, margin = min(max(shutil.get_terminal_size().columns, 60), 100), " " * indent
    lines = textwrap.wrap(text, width - indent, break_on_hyphens=False, break_long_words=False)
    return [margin + line for line in lines]


def _heading(text: str) -> list[str]:
    return ["", _styled(text, bold=True)]


def _styled(text: str, **style: Any) -> str:
    return typer.style(text, **style) if sys.stdout.isatty() else text
