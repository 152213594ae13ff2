"""The command `leakbound init`: write a release policy to start from."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from leakbound.cli import options as shared
from leakbound.cli.output import FILE_OPTIONS, show_notices
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import exists, write_atomically
from leakbound.core.options import DETECTING, PEOPLE, SCORING
from leakbound.core.wording import printable
from leakbound.detectors.adapting.union_spec import PREFIX, is_union, union_parts
from leakbound.gates.starter import starting_policy

Policy = Annotated[Path, typer.Argument(metavar="POLICY", help="The file to write.")]
Gold = Annotated[str | None, typer.Option(metavar="PATH", help="The labelled documents.")]
Predictions = Annotated[str | None, typer.Option(metavar="PATH", help="The detector's spans.")]
Baseline = Annotated[
    str | None,
    typer.Option(metavar="PREDICTIONS", help="What is released now: its spans, or a detector."),
]


@shared.with_options(SCORING, PEOPLE, DETECTING, without=("by", "show_text"))
def init(
    policy: Policy = Path("policy.toml"),
    gold: Gold = None,
    predictions: Predictions = None,
    detector: shared.OptionalDetector = None,
    baseline: Baseline = None,
    **options: Any,
) -> None:
    """Write a commented release policy to start from.

    The options that you give are written into its suite, under the same names.
    Targets and slices are rules: edit them in the file.

    leakbound init --gold gold.jsonl --predictions predictions.jsonl
    leakbound init --gold gold.jsonl --detector presidio --threshold 0.4
    """
    from leakbound.inputs.options import options_of

    if os.path.lexists(policy):
        raise InputError(Fault("it exists already", "Edit it, or name another file.", str(policy)))
    if predictions and detector:
        cause = "there are two things to score"
        raise InputError(Fault(cause, "Give --predictions or --detector."))

    urls = {"--detector": detector, "--baseline": baseline, "--endpoint": options.get("endpoint")}
    notices = [
        notice
        for flag, given in urls.items()
        for part in (union_parts(given) if given and is_union(given) else [given])
        for notice in _url_notices(flag, part)
    ]

    def relative(path: str | None) -> str | None:
        if path and is_union(path):
            parts = (relative(part) or "" for part in union_parts(path))
            return PREFIX + "+".join(part.replace("+", "\\+") for part in parts)
        is_file = path and exists(path)
        return Path(os.path.relpath(path, policy.parent)).as_posix() if path and is_file else path

    checked = options_of(options)
    options |= {name: relative(options[name]) for name in FILE_OPTIONS if name in options}
    if isinstance(checked.threshold, float):
        options["threshold"] = checked.threshold
    if checked.only:
        options["only"] = checked.only
    text = starting_policy(
        policy.name,
        relative(gold) or "gold.jsonl",
        detector or relative(predictions) or "predictions.jsonl",
        is_detector=bool(detector),
        baseline=relative(baseline),
        options=options,
    )
    write_atomically(policy, text.encode(errors="replace"))
    print(printable(f"Wrote {policy}. Review its targets, then run: leakbound check {policy}"))
    show_notices(notices)


def _url_notices(flag: str, given: str | None) -> list[str]:
    """A policy gets committed, so refuse a URL with a password, and warn of one with a query."""
    url = re.match(r"https?://([^/?#]*)", given or "")
    if url is None:
        return []
    remedy = f"Use --header-env, or keep the URL in a variable and give {flag} '${{VARIABLE}}'."
    if "@" in url[1]:
        raise InputError(Fault(f"{flag} holds a password, which the policy would store", remedy))
    notice = f"The policy stores the query of {flag}. Is it a key? {remedy}"
    return [notice] if "?" in url.string else []
