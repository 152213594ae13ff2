"""Wrap an Altair chart so that it shows and saves in leakbound's theme, without a network."""

import hashlib
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, write_atomically
from leakbound.reports.charts.renderer import render
from leakbound.reports.charts.theme import CONFIG

if TYPE_CHECKING:
    import altair

_PNG_SCALE = 2
_ID = re.compile(r'(?:(?<=<clipPath id=")|(?<=clip-path="url\(#))clip\d+')


class Chart:
    """A chart that a notebook shows as a picture, as Altair's own display fetches scripts."""

    def __init__(self, chart: "altair.TopLevelMixin") -> None:
        self._chart = chart

    @cached_property
    def _svg(self) -> str:
        specification = self.to_dict()
        svg = render("vegalite_to_svg", specification, allowed_base_urls=[]).decode()
        # Vega numbers its ids by process, but they must differ across a whole page or notebook.
        own = hashlib.sha256(ascii(specification).encode()).hexdigest()[:8]
        ids = {old: f"clip-{own}-{at}" for at, old in enumerate(dict.fromkeys(_ID.findall(svg)))}
        return _ID.sub(lambda found: ids[found[0]], svg)

    def to_dict(self) -> dict[str, Any]:
        """The Vega-Lite specification; `altair.Chart.from_dict` opens it for changes."""
        return self._chart.to_dict(validate=False) | {"config": CONFIG}

    def to_svg(self) -> str:
        return self._svg

    def to_png(self) -> bytes:
        return render("svg_to_png", self._svg, scale=_PNG_SCALE)

    def save(self, path: StrPath) -> None:
        """Save the chart as SVG or PNG, according to the file's suffix."""
        ending = Path(path).suffix.lower()
        if ending not in (".svg", ".png"):
            raise InputError(Fault("a chart is saved as .svg or .png", "Rename it.", str(path)))
        write_atomically(path, self.to_png() if ending == ".png" else self._svg.encode())

    def _repr_svg_(self) -> str:
        return self._svg
