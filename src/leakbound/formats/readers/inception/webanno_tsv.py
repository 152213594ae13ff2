"""Read WebAnno TSV 3: a token on each line with its offsets, and columns for each layer."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from leakbound.formats import limits
from leakbound.formats.files.lines import filled_lines
from leakbound.formats.readers.inception.layers import Annotation, document
from leakbound.formats.records import Format, MalformedError, Reading, Record

_TOKEN = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,10})-(\d{1,10})\t([^\t]*)(?:\t(.*))?")
_STACKED = re.compile(r"(?:[^|\\]|\\.)++")
_NUMBERED = re.compile(r"((?:[^\[\\]|\\.)*+)\[(\d+)\]")
_ESCAPE = re.compile(r"\\([\\\[\]|_;*tnrfb]|->)")
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_CHAIN_LABEL, _CHAIN_LINK = "referenceType", "referenceRelation"
_AGAIN = "Export the document again as WebAnno TSV 3."


class _Layer(NamedTuple):
    name: str
    columns: dict[str, int]  # of each feature that is not a link, counted from the first layer's
    links: int | None = None  # in a chain layer, the column that numbers each mention


class _Document:
    """Rebuilds the text in UTF-16, in which the offsets count, and gathers the annotations."""

    def __init__(self) -> None:
        self.text = bytearray()
        self.annotations: dict[object, Annotation] = {}
        self._layers: list[_Layer] = []
        self._width = 0
        self._sentence: list[str] = []

    def add(self, line: str, number: int) -> None:
        if line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")):
            self._declare(line)
        elif line.startswith("#Text="):
            self._sentence.append(_unescaped(line.removeprefix("#Text=")))
        elif token := _TOKEN.fullmatch(line):
            begin, end = int(token[2]), int(token[3])
            self._place_sentence(begin)
            if self.text[2 * begin : 2 * end] != _utf16(_unescaped(token[4])) and not token[1]:
                raise MalformedError("the token is not at its offsets in the #Text line", _AGAIN)
            cells = (token[5] or "").split("\t")
            if len(cells) < self._width:
                raise MalformedError("the line has fewer columns than the header declares", _AGAIN)
            for layer in self._layers:
                self._annotate(layer, cells, begin, end, number)
        elif line.strip() and not line.startswith("#"):
            raise MalformedError("this is not a line of WebAnno TSV", _AGAIN)

    def _declare(self, line: str) -> None:
        name, *features = line[len("#T_SP=") :].rstrip().split("|")
        features = features or [""]
        # A slot takes two columns: its roles, and then its targets.
        slots = {
            at + step
            for at, one in enumerate(features)
            if one.startswith("ROLE_")
            for step in (0, 1)
        }
        if line.startswith("#T_SP="):
            plain = {one: self._width + at for at, one in enumerate(features) if at not in slots}
            self._layers.append(_Layer(name, plain or {"": self._width}))
        elif line.startswith("#T_CH=") and set(features) == {_CHAIN_LABEL, _CHAIN_LINK}:
            label, link = (self._width + features.index(one) for one in (_CHAIN_LABEL, _CHAIN_LINK))
            self._layers.append(_Layer(name, {_CHAIN_LABEL: label}, link))
        self._width += len(features)

    def _place_sentence(self, begin: int) -> None:
        """The file does not keep what lay between sentences. INCEpTION pads it like this too."""
        if not self._sentence:
            return
        gap = begin - len(self.text) // 2
        if gap < 0 or begin > limits.DOCUMENT_CHARACTERS:
            raise MalformedError("the sentence starts inside the last one, or far past it", _AGAIN)
        padding = " " * (gap - 1) + "\n" if gap else ""
        self.text += _utf16(padding + "\n".join(self._sentence))
        self._sentence = []

    def _annotate(self, layer: _Layer, cells: list[str], begin: int, end: int, line: int) -> None:
        """`PER[1]` goes on over every token that has the same number. `*` is an unset feature."""
        for feature, column in layer.columns.items():
            stacked = [] if cells[column] == "_" else _STACKED.findall(cells[column])
            links = [] if layer.links is None else _STACKED.findall(cells[layer.links])
            for place, given in enumerate(stacked):
                numbered = _NUMBERED.fullmatch(given)
                value, key = (numbered[1], numbered[2]) if numbered else (given, (line, place))
                if place < len(links):
                    key = links[place].rpartition("->")[2]
                known = self.annotations.get(
                    (layer.name, key), Annotation(layer.name, begin, end, {})
                )
                features = {feature: [_unescaped(value)]} if feature and value != "*" else {}
                self.annotations[layer.name, key] = Annotation(
                    layer.name,
                    min(begin, known.begin),
                    max(end, known.end),
                    {**known.features, **features},
                )


def read(reading: Reading) -> Iterator[Record]:
    found, has_fault = _Document(), False
    for number, line in filled_lines(reading.source.text()):
        try:
            found.add(line, number)
        except MalformedError as error:
            reading.fault(error.cause, error.remedy, number)
            has_fault = True
    try:
        if not has_fault:
            text = found.text.decode("utf-16-le", "surrogatepass")
            yield document(text, found.annotations.values(), reading)
    except MalformedError as error:
        reading.fault(error.cause, error.remedy)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), text)


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


FORMAT = Format(
    lambda reading: reading.source.head.lstrip().startswith("#FORMAT=WebAnno TSV"), read
)
