"""List the files that a detector or filter names, so that no output overwrites them."""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from leakbound.core.files import StrPath, is_file
from leakbound.detectors.adapting.union_spec import is_union, union_parts


def files_named_by(specs: Iterable[object], folder: StrPath = "") -> list[str]:
    """Return the existing files that these specs may name: scripts, lists and a union's parts."""
    strings = [one for one in specs if isinstance(one, str)]
    parts = [part for one in strings if is_union(one) for part in union_parts(one)]
    names = [*parts, *(f"{part}.identity.json" for part in parts)]
    for spec in (*strings, *parts):
        argument = spec.partition(":")[2]
        module = argument.rpartition(":")[0]
        names += [argument, module, module.replace(".", os.sep) + ".py"]
        with suppress(ValueError):
            names += shlex.split(argument)
    return [os.fspath(path) for name in names if is_file(path := Path(folder, name))]
