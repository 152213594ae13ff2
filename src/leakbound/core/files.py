"""Read small files, and write files atomically, so that a failure never leaves half of one."""

import errno
import glob
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from leakbound.core.errors import Fault, InputError
from leakbound.core.storage.encodings import decode, wide_encoding

StrPath = str | os.PathLike[str]
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# For what a user typed, which may be no path at all: Path's own tests raise on a long name.
exists, is_file, is_folder = os.path.exists, os.path.isfile, os.path.isdir


@contextmanager
def atomic_writer(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only if the block ends without an error."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A device or a pipe cannot be replaced, only written to.
            with Path(path).open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".leakbound-{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        fault = no_room(error, path) or _unwritable(path, error.strerror or "system error")
        raise InputError(fault) from None


def write_atomically(path: StrPath, content: bytes) -> None:
    with atomic_writer(path) as file:
        file.write(content)


def check_output(
    path: StrPath, inputs: Iterable[StrPath], is_earlier: Callable[[Path], bool] = lambda _: False
) -> None:
    """Refuse, before any long work, an output that cannot be written or that is an input.

    A file in an input folder, or that a glob matches, is an input unless it `is_earlier` output.
    """
    target = Path(path)
    if is_folder(target):
        raise InputError(_unwritable(path, "it is a folder"))
    if not is_folder(target.parent):
        raise InputError(_unwritable(path, "its folder does not exist"))
    if is_file(target) and any(_is_read(target, one, is_earlier) for one in inputs):
        raise InputError(
            Fault("the output would overwrite an input", "Choose another name.", str(path))
        )


def _is_read(file: Path, given: StrPath, is_earlier: Callable[[Path], bool]) -> bool:
    members: Iterable[StrPath]
    if is_folder(given):
        members = Path(given).rglob("*")
    elif exists(given):
        return file.samefile(given)
    else:
        members = glob.iglob(os.fspath(given), recursive=True)  # noqa: PTH207 (it may be absolute)
    return any(exists(one) and file.samefile(one) for one in members) and not is_earlier(file)


def read_bytes(path: StrPath) -> bytes:
    """The content of a small file, such as a label map or a stored result."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(unreadable(path, error)) from None


def read_settings(path: StrPath) -> str:
    """The text of a small file that a person wrote, however their editor saved it."""
    content = read_bytes(path)
    text = decode(content, str(path), encoding=wide_encoding(content) or "utf-8")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def unreadable(path: StrPath, error: OSError) -> Fault:
    reason = (error.strerror or "system error").lower()
    return Fault(f"cannot be read ({reason})", "Check the path and its permissions.", str(path))


def no_room(error: BaseException, path: StrPath | None = None) -> Fault | None:
    """Return the fault for an error that a full disk, a quota or a memory limit caused."""
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        remedy = "Raise any limit (ulimit -v), or use a larger machine or a smaller input."
        return Fault("there is not enough memory", remedy)
    if not isinstance(error, OSError) or error.errno not in _NO_ROOM:
        return None
    file = path or error.filename
    cause = f"cannot be written ({os.strerror(error.errno or 0).lower()})"
    remedy = "Free some space, or write to another disk. Temporary files go to TMPDIR."
    return Fault(cause, remedy, str(file)) if file else Fault(f"the output {cause}", remedy)


def _unwritable(path: StrPath, reason: str) -> Fault:
    remedy = "Name a file in a folder that exists and that you may write to."
    return Fault(f"cannot be written ({reason.lower()})", remedy, str(path))


def take_lock(file: BinaryIO) -> bool:
    """Take a lock that ends with the process, on systems that have such locks."""
    with suppress(ImportError, OSError):
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
