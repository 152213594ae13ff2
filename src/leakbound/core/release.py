"""The name and date that `--name` records in a result, and the order of such results."""

import datetime
from collections.abc import Sequence

import msgspec

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import printable

_LONGEST_NAME = 80


class Release(msgspec.Struct, frozen=True):
    name: str
    date: str  # when it was measured, in ISO 8601 and UTC, so that dates sort as text

    @property
    def day(self) -> str:
        return self.date.partition("T")[0]


def release_named(name: object) -> Release | None:
    """Date a name with the present time. Without one, a result holds nothing that varies."""
    if name is None:
        return None
    text = name.strip() if isinstance(name, str) else ""
    if not 0 < len(text) <= _LONGEST_NAME or printable(text) != text:
        cause = f"--name is not one line of 1 to {_LONGEST_NAME} characters"
        raise InputError(Fault(cause, 'Give a short name, such as "v2.3".'))
    now = datetime.datetime.now(datetime.UTC)
    return Release(text, now.isoformat(timespec="milliseconds").replace("+00:00", "Z"))


def oldest_first(releases: Sequence[Release | None]) -> list[int]:
    """Return the indices in order of date. A result without a date keeps its place."""
    dated = iter(sorted((one.date, at) for at, one in enumerate(releases) if one))
    return [next(dated)[1] if one else at for at, one in enumerate(releases)]
