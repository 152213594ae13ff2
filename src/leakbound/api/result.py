"""The base class of every result: print it, convert it to JSON, save it or report it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import msgspec

from leakbound.api.origin import Origin
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, write_atomically
from leakbound.core.messages.python_wording import for_caller

if TYPE_CHECKING:
    from rich.text import Text

    from leakbound.api.report import Report
    from leakbound.reports.charts.chart import Chart


class Result:
    """Adds printing and saving to an analysis's struct, since `analysis` may not import reports."""

    __slots__ = ()
    __struct_fields__: ClassVar[tuple[str, ...]]
    __struct_config__: ClassVar[msgspec.structs.StructConfig]

    @classmethod
    def _of(cls, struct: msgspec.Struct) -> Self:
        """Copy the fields of an analysis's struct into this public class."""
        return cls(**msgspec.structs.asdict(struct))

    def _lines(self) -> "list[Text]":
        """Return the lines that a terminal shows."""
        raise NotImplementedError

    @property
    def _origin(self) -> Origin | None:
        """The inputs of a fresh result. A loaded or copied result has none."""
        origin: Origin | None = getattr(self, "__dict__", {}).get("_origin")
        return origin

    def _with_origin(self, origin: Origin) -> Self:
        # It is no struct field, so it is never stored, compared or pickled. Needs `dict=True`.
        vars(self)["_origin"] = origin
        return self

    def to_dict(self) -> dict[str, Any]:
        """Return what the command prints with `--json`."""
        content: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return content

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode()

    def save(self, path: StrPath) -> None:
        """Write a table if the name ends in .csv or .md, or else JSON for `leakbound.load`."""
        writers = {".csv": self._csv, ".md": self._markdown, ".markdown": self._markdown}
        write = writers.get(Path(path).suffix.lower())
        write_atomically(path, (write() if write else self.to_json() + "\n").encode())

    def _markdown(self) -> str:
        """Return the result's own Markdown, or failing that its screen."""
        from leakbound.reports.files.tables import screen_markdown

        if hasattr(self, "to_markdown"):
            return str(self.to_markdown())
        return screen_markdown(repr(self), getattr(self, "notices", ()))

    def _csv(self) -> str:
        """Return the result's table with the signature in each row, or every value of its JSON."""
        from leakbound.reports.files.tables import csv_text, leaves

        if not hasattr(self, "to_frame"):
            return csv_text(("key", "value"), leaves(self.to_dict()))
        frame, signature = self.to_frame(), getattr(self, "signature", None)
        return csv_text([*frame.columns, "signature"], ([*row, signature] for row in frame.rows()))

    def save_html(self, path: StrPath, *others: "Result", show_text: bool = False) -> None:
        """Write the report as one self-contained page, with any `others` on it too.

        `show_text` adds the documents with the most errors, and so their personal data.
        """
        write_atomically(path, _report(self, *others).html(show_text=show_text))

    def charts(self) -> "dict[str, Chart]":
        """The report's charts by name. Each shows in a notebook, and has `save("name.png")`."""
        return _report(self).charts()

    def save_charts(self, folder: StrPath) -> list[Path]:
        """Write each chart as SVG and as PNG, and return the files."""
        return _report(self).save_charts(folder)

    def __repr__(self) -> str:
        return for_caller("\n".join(line.plain for line in self._lines()))

    def _repr_html_(self) -> str:
        from leakbound.api.report import part_of
        from leakbound.reports.html.page import fragment

        return fragment(part_of(self))


def _report(*results: Result) -> "Report":
    from leakbound.api.report import Report

    if not all(isinstance(result, Result) for result in results):
        raise InputError(Fault("a page takes results only", "Open a file with leakbound.load."))
    return Report(results)
