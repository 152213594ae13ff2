"""Write brat standoff: a folder with `x.txt` and `x.ann` for each document."""

import hashlib
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath
from leakbound.core.wording import counted
from leakbound.formats.records import Record
from leakbound.formats.writers.losses import lost, placed

_SPACE = re.compile(r"\s")
_SAFE_NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w.@+=, -]{0,59}")


def check_folder(folder: StrPath) -> None:
    path = Path(folder)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        cause = "brat is written to a new or empty folder, and this is neither"
        raise InputError(Fault(cause, "Choose another name.", str(folder)))


def write(records: Sequence[Record], folder: StrPath) -> list[str]:
    """The folder appears whole or not at all."""
    stems = list(_stems(records))
    labels = {mark.label for record in records for mark in placed(record)}
    target = Path(folder).resolve()
    draft = target.with_name(f".leakbound-{uuid.uuid4().hex}.tmp")
    try:
        draft.mkdir()
        (draft / "annotation.conf").write_bytes(_configuration(labels).encode())
        for stem, record in zip(stems, records, strict=True):
            (draft / f"{stem}.txt").write_bytes((record.text or "").encode())
            if record.annotated:
                (draft / f"{stem}.ann").write_bytes("".join(_lines(record)).encode())
        draft.replace(target)
    except OSError as error:
        cause = f"cannot be written ({(error.strerror or 'system error').lower()})"
        raise InputError(
            Fault(cause, "Name a new folder in one that exists.", str(folder))
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    notices = lost(records, "brat", "meta", "scores", "links")
    if renamed := sum(stem != record.id for stem, record in zip(stems, records, strict=True)):
        notices.append(f"{counted(renamed, 'id')} could not be file names, and got new ones.")
    if spaced := sum(bool(_SPACE.search(label)) for label in labels):
        notices.append(f"Spaces became _ in {counted(spaced, 'label')}.")
    return notices


def _stems(records: Sequence[Record]) -> Iterator[str]:
    """Yield file names that stay in the folder and differ even on a disk that ignores case."""
    taken: set[str] = set()
    for record in records:
        stem = record.id or ""
        while not _SAFE_NAME.fullmatch(stem) or stem.casefold() in taken:
            digest = hashlib.sha256(stem.encode("utf-8", "surrogatepass")).hexdigest()[:8]
            stem = f"{re.sub(r'[^0-9A-Za-z]', '_', stem)[:40]}_{digest}"
        taken.add(stem.casefold())
        yield stem


def _lines(record: Record) -> Iterator[str]:
    for number, mark in enumerate(placed(record), 1):
        surface = re.sub("[\t\r\n]", " ", (record.text or "")[mark.start : mark.end])
        yield f"T{number}\t{_SPACE.sub('_', mark.label)} {mark.start} {mark.end}\t{surface}\n"


def _configuration(labels: set[str]) -> str:
    names = "".join(f"{name}\n" for name in sorted({_SPACE.sub("_", one) for one in labels}))
    return f"[entities]\n{names}\n[relations]\n\n[events]\n\n[attributes]\n"
