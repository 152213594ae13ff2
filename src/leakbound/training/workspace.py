"""Keep a run's unfinished work beside its output, which appears only when it is complete."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leakbound.core.errors import Fault, InputError, LeakboundError
from leakbound.core.files import StrPath, is_folder, take_lock

_PLAN = "leakbound-plan.sha256"


def check_new_folder(output: StrPath) -> Path:
    """Refuse, before any work, an output that holds something or that cannot be made."""
    folder = Path(os.path.realpath(output))
    if os.path.lexists(folder) and not (is_folder(folder) and not any(folder.iterdir())):
        remedy = "Name a new folder, or remove this one; a model is never overwritten."
        raise InputError(Fault("exists already", remedy, str(output)))
    if not is_folder(folder.parent) or not os.access(folder.parent, os.W_OK):
        remedy = "Name a new folder inside one that exists and that you may write to."
        raise InputError(Fault("cannot be written", remedy, str(output)))
    return folder


@contextmanager
def writing(output: Path) -> Iterator[None]:
    """Report a full disk, or another failure to write, as what it is."""
    try:
        yield
    except LeakboundError:
        raise
    except Exception as error:
        # The libraries that write weights wrap the system's error in types of their own.
        wrapped = any(words in str(error) for words in ("os error", "No space left"))
        if not wrapped and not (isinstance(error, OSError) and error.errno):
            raise
        reason = getattr(error, "strerror", None) or "is the disk full?"
        remedy = "Free some space or check the permissions, and run the same command again."
        raise InputError(
            Fault(f"cannot be written ({reason.lower()})", remedy, str(output))
        ) from None


class Workspace:
    """The folder `OUTPUT.unfinished`. It holds weights and figures, and no text."""

    def __init__(self, output: Path, plan: str, *, restart: bool) -> None:
        """`plan` is a hash of everything that decides the weights."""
        self._output = output
        self.folder = output.with_name(output.name + ".unfinished")
        self.release = self.folder / "release"  # becomes the output
        if os.path.lexists(self.folder) and not self._is_ours():
            remedy = "Move it, or name another output."
            raise InputError(Fault("is in the way of the run's work", remedy, str(self.folder)))
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self._plan_file = (self.folder / _PLAN).open("a+b")
        try:
            self._claim(plan.encode(), restart=restart)
        except BaseException:
            self.close()
            raise

    def has_work(self) -> bool:
        return any(self.folder.glob("seed-*"))

    def seed(self, seed: int, suffix: str = "") -> Path:
        return self.folder / f"seed-{seed}{suffix}"

    def publish(self) -> None:
        self.release.replace(self._output)
        self._plan_file.close()
        shutil.rmtree(self.folder)

    def close(self) -> None:
        self._plan_file.close()

    def _is_ours(self) -> bool:
        is_empty = is_folder(self.folder) and not any(self.folder.iterdir())
        return is_empty or (self.folder / _PLAN).is_file()

    def _claim(self, plan: bytes, *, restart: bool) -> None:
        if not take_lock(self._plan_file):
            remedy = "Wait for it, or name another output."
            raise InputError(Fault("another run is training here", remedy, str(self.folder)))
        self._plan_file.seek(0)
        if self._plan_file.read() != plan and self.has_work() and not restart:
            cause = "holds an unfinished run with other data or options"
            remedy = "Repeat that command to resume it, or add --restart to discard it."
            raise InputError(Fault(cause, remedy, str(self.folder)))
        for path in self.folder.iterdir():
            if path.name != _PLAN and (restart or not path.name.startswith("seed-")):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        self._plan_file.truncate(0)
        self._plan_file.write(plan)
        self._plan_file.flush()
