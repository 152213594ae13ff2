"""Hash a Python callable's code and the values that it uses, for its identity."""

import functools
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path, PurePath
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import msgspec

from leakbound.core.errors import Fault, InputError

_MAX_DEPTH = 40
_PLAIN = (str, bytes, int, float, complex, range, PurePath, type(None))


def describe(function: object) -> dict[str, Any]:
    """`artifact_sha256` covers the user's own source, `state_sha256` the values it refers to.

    Objects of installed libraries count by their type alone: they hold caches and handles that
    differ from run to run. A callable covers those, such as weights, in an `identity` attribute.
    """
    hasher = _Hasher()
    state = hasher.digest(function, 0)
    identity: dict[str, Any] = {
        "artifact_sha256": _hashed(sorted(hasher.sources)).hex(),
        "state_sha256": state.hex(),
        "libraries": _versions(hasher.libraries),
    }
    if hasher.unhashed:
        identity["unhashed_objects"] = sorted(hasher.unhashed)
    if isinstance(declared := getattr(function, "identity", None), Mapping | str):
        try:
            identity["declared"] = msgspec.json.decode(msgspec.json.encode(declared))
        except TypeError:
            cause = "the callable's `identity` attribute is not JSON"
            raise InputError(Fault(cause, "Use a string, or a dict of plain values.")) from None
    return identity


def name_of(function: object) -> str:
    """Return the callable's name as `python:module:name`."""
    while isinstance(function, functools.partial):
        function = function.func
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"python:{getattr(named, '__module__', None)}:{getattr(named, '__qualname__', '')}"


class _Hasher:
    def __init__(self) -> None:
        self.sources: set[bytes] = set()
        self.libraries: set[str] = set()
        self.unhashed: set[str] = set()  # libraries whose objects count by type alone
        self._own: dict[str, bool] = {}
        # The object is kept with its digest, or its id could be given to another.
        self._seen: dict[int, tuple[object, bytes]] = {}

    def digest(self, value: object, depth: int) -> bytes:
        if isinstance(value, _PLAIN):
            return _hashed([repr(value).encode()])
        if id(value) not in self._seen and depth < _MAX_DEPTH:
            self._seen[id(value)] = value, b"cycle"
            digests = [self.digest(part, depth + 1) for part in self._parts(value)]
            ordered = sorted(digests) if isinstance(value, set | frozenset) else digests
            self._seen[id(value)] = value, _hashed([type(value).__name__.encode(), *ordered])
        return self._seen.get(id(value), (None, b"deep"))[1]

    def _parts(self, value: Any) -> Iterable[object]:
        if isinstance(value, dict):
            return [part for pair in list(value.items()) for part in pair]
        if isinstance(value, list | tuple | set | frozenset):
            return list(value)
        if type(value).__name__ == "Pattern" and hasattr(value, "flags"):  # of `re` or `regex`
            return value.pattern, value.flags
        if type(value).__name__ == "ndarray" and not value.dtype.hasobject:
            return value.shape, hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, SimpleNamespace):
            return [vars(value)]
        if isinstance(value, BuiltinMethodType):
            return value.__name__, value.__self__
        if isinstance(value, functools.partial):
            return value.func, value.args, value.keywords
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, ModuleType):
            return value.__name__, _members(value) if self._is_own(value.__name__) else None
        if isinstance(value, type):
            own = self._is_own(value.__module__)
            return value.__qualname__, (_members(value), value.__bases__) if own else None
        if self._is_own(type(value).__module__):
            slots = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
            return type(value), getattr(value, "__dict__", None), slots
        if (package := type(value).__module__.partition(".")[0]) in self.libraries:
            self.unhashed.add(package)
        return type(value), inspect.getattr_static(value, "__wrapped__", None)

    def _function_parts(self, function: FunctionType) -> Iterable[object]:
        if not self._is_own(function.__module__):
            self.sources.add(name_of(function).encode())
            return name_of(function), getattr(function, "__wrapped__", None), _captured(function)
        codes = _nested_code(function.__code__)
        self.sources.update(code.co_code for code in codes)
        names = [name for code in codes for name in code.co_names]
        constants = [each for code in codes for each in code.co_consts]
        used = [function.__globals__.get(name) for name in names]
        defaults = function.__defaults__, function.__kwdefaults__
        return names, constants, used, *defaults, _captured(function)

    def _is_own(self, module: str | None) -> bool:
        """Whether this is the user's code. Notes its source if so, and its library if not."""
        name = module or "__main__"
        if name not in self._own:
            package = name.partition(".")[0]
            file = getattr(sys.modules.get(name), "__file__", None)
            self._own[name] = package != "leakbound" and not _is_installed(package, file)
            if not self._own[name] and package not in sys.stdlib_module_names:
                self.libraries.add(package)
            if file and package not in sys.stdlib_module_names:
                with suppress(OSError):
                    self.sources.add(_hashed([Path(file).read_bytes().replace(b"\r\n", b"\n")]))
        return self._own[name]


def _is_installed(package: str, file: str | None) -> bool:
    if file is None:
        return package in sys.stdlib_module_names
    path = Path(file)
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_packages or path.is_relative_to(sysconfig.get_path("stdlib"))


def _members(owner: object) -> dict[str, object]:
    return {
        name: getattr(value, "fget", value) if isinstance(value, property) else value
        for name, value in list(vars(owner).items())
        if name == "__call__" or not name.startswith("__")
    }


def _nested_code(code: CodeType) -> list[CodeType]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [code, *(nested for each in inner for nested in _nested_code(each))]


def _captured(function: FunctionType) -> list[object]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            values.append(cell.cell_contents)
    return values


def _hashed(parts: Iterable[bytes]) -> bytes:
    return hashlib.sha256(b"".join(b"%d:%b" % (len(part), part) for part in parts)).digest()


def _versions(packages: set[str]) -> dict[str, str]:
    found = {}
    for package in sorted(packages):
        try:
            found[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            if isinstance(version := getattr(sys.modules.get(package), "__version__", None), str):
                found[package] = version
    return found
