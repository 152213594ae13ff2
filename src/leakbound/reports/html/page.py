"""Render the parts of a report as one HTML page, escaping every string that they hold."""

import base64
import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup, escape
from rich.cells import cell_len

from leakbound.core.version import __version__
from leakbound.core.wording import printable
from leakbound.reports.charts.renderer import NoRoomToDrawError
from leakbound.reports.charts.specs import STATUSES, ChartSpec, Lines
from leakbound.reports.html import documents
from leakbound.reports.html.blocks import ORDER, Part, Section, charts_in

# A file that holds this tag is recognised as a page that leakbound wrote.
GENERATOR = '<meta name="generator" content="leakbound'
_LONGEST_STRING, _LONGEST_NAME = 3_000, 120
_DOCUMENT_BYTES = 2_000_000
_SHEET_WIDTH, _SHEET_HEIGHT = 700, 850  # the room for a sheet's lines on both A4 and Letter
_MIXED_GOLD = (
    "These results were not all counted on the same gold: compare their hashes at the foot."
)


class Named(NamedTuple):
    part: Part
    name: str = ""  # tells the part from another of the same kind


def page(
    parts: Sequence[Named],
    extras: Sequence[Part] = (),
    view: documents.View | None = None,
    *,
    maker: str = "report",
) -> str:
    """Render the whole page. `extras` add only their sections, and no verdict."""
    script = _asset("documents.js") if view else ""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    body = _body(parts, extras, view, whole=True)
    return _template("page.html").render(
        title=": ".join(filter(None, [parts[0].part.title, parts[0].name])),
        maker=maker,
        body=body,
        script=Markup(script),
        digest=digest,
    )


def fragment(part: Part) -> str:
    """Render one part for a notebook, with styles that affect nothing outside it."""
    return str(
        _body([Named(part, part.release.name if part.release else "")], (), None, whole=False)
    )


def chart_specs(
    parts: Sequence[Named], extras: Sequence[Part]
) -> dict[str, tuple[ChartSpec, list[str]]]:
    """Return each chart of the page with its footnotes, under a name that is safe for a file."""
    found: dict[str, tuple[ChartSpec, list[str]]] = {}
    for part in [*(part for part, _ in parts), *extras]:
        source = part if part.identity else parts[0].part
        notes = [*source.warnings, *(value for _, value in source.identity[:1])]
        for section, spec in ((s, one) for s in part.sections for one in charts_in(s.blocks)):
            stem = re.sub(r"\W+", "-", spec.name.casefold())[:60].strip("-")
            names = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(found) + 2))
            # The signature is of one release, and would be wrong under a chart of several.
            own = [*source.warnings] if section.kind == "releases" else notes
            found[next(name for name in names if name not in found)] = spec, own
    return found


def _sections(parts: Sequence[Named], extras: Sequence[Part]) -> list[Section]:
    sections = [
        section._replace(title=f"{section.title}: {name}")
        if name and len(parts) > 1 and section.kind != "releases"
        else section
        for part, name in [*parts, *map(Named, extras)]
        for section in part.sections
    ]
    for at, section in enumerate(parts[0].part.sections):
        blocks = [one for one in section.blocks if getattr(one, "style", "") != "summary"]
        sections[at] = sections[at]._replace(blocks=blocks)
    sections = [section for section in sections if section.blocks]
    return sorted(sections, key=lambda section: ORDER.index(section.kind))


def _body(
    parts: Sequence[Named], extras: Sequence[Part], view: documents.View | None, *, whole: bool
) -> Markup:
    warnings = [warning for part, _ in parts for warning in part.warnings]
    if len({part.gold for part, _ in parts} - {None}) > 1:
        warnings.append(_MIXED_GOLD)
    notices = (notice for part, _ in parts for notice in part.notices)
    report = _template("report.html").render(
        parts=parts,
        sections=_sections(parts, extras),
        warnings=list(dict.fromkeys(warnings)),
        notices=list(dict.fromkeys(notices)),
        view=_view(view) if view else None,
        whole=whole,
    )
    outer = Markup('<style>{}</style>\n<div class="leakbound {} {}">{}</div>')
    style, language = Markup(_asset("page.css")), documents.language_of(report)
    return outer.format(style, "whole" if whole else "inset", language, Markup(report))


def _view(view: documents.View) -> dict[str, Any]:
    articles = list(_articles(view))
    facets = {pair for one in view.documents[: len(articles)] for pair in documents.facets_of(one)}
    return {
        "articles": articles,
        "total": view.total,
        "about": view.about,
        "labels": sorted({label for label, _ in facets}),
        "kinds": sorted({kind for _, kind in facets if kind}),
    }


def _articles(view: documents.View) -> Iterator[Markup]:
    room = _DOCUMENT_BYTES
    for document in view.documents:
        article = _template("document.html").render(shown=documents.article_of(document))
        if (room := room - len(article.encode())) < 0:
            return
        yield Markup(article)


def _svg(spec: Lines) -> Markup:
    from leakbound.reports.charts.drawing import panel

    try:
        svg = panel(spec).to_svg()
    except NoRoomToDrawError as error:
        return Markup('<p class="warning">Not drawn: {}</p>').format(str(error))
    # The figure's own label stands for those of its parts.
    return Markup(re.sub(r' (?:aria-[a-z]+|role|xmlns(?::xlink)?)="[^"]*"', "", svg))


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def _safe(value: object) -> object:
    """Control characters are spelt out, so that none can reorder or hide the words around it."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(_shortened(value, _LONGEST_STRING))


def _name(text: str) -> Markup:
    """Escape a name, and let its line break after an underscore."""
    return Markup("_<wbr>").join(printable(_shortened(text, _LONGEST_NAME)).split("_"))


def _text(text: str) -> Markup:
    """Escape a text of any length, keeping its line breaks and tabs."""
    pieces = re.split(r"(\r?\n|\t)", text)
    return escape("".join(one if at % 2 else printable(one) for at, one in enumerate(pieces)))


def _type_size(sheet: Sequence[tuple[str, Sequence[str]]]) -> int:
    """Return the largest size, in pixels, at which a sign-off sheet is sure to fit on its page."""
    # Capitals and East Asian characters are taken to be twice as wide as other letters.
    widths = [cell_len(one) + sum(map(str.isupper, one)) for _, lines in sheet for one in lines]

    def height(size: int) -> float:
        rows = (math.ceil(0.5 * size * width / _SHEET_WIDTH) for width in widths)
        return sum(1.35 * size * number + 3 for number in rows)

    return next((size for size in range(15, 8, -1) if height(size) <= _SHEET_HEIGHT), 8)


@cache
def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _template(name: str) -> jinja2.Template:
    return _environment().get_template(name)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        finalize=_safe,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"STATUSES": STATUSES, "version": __version__}
    environment.filters |= {"svg": _svg, "name": _name, "text": _text, "type_size": _type_size}
    environment.filters |= {"kind": lambda block: type(block).__name__, "number": "{:,}".format}
    return environment
