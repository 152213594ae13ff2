"""Find a model's files, in a folder or on the Hugging Face Hub, and hash them."""

import glob
import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from leakbound.core.errors import Fault, InputError
from leakbound.core.files import read_bytes
from leakbound.core.wording import quoted
from leakbound.detectors.adapting.extras import require
from leakbound.detectors.adapting.trained_on import HASHES_FILE, TrainedOn

CALIBRATION_FILE = "viterbi_calibration.json"
# The files that can hold a model's configuration or tokenizer.
SETTINGS_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "*.model",
    CALIBRATION_FILE,
)
_REPOSITORY = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


class Artifact(NamedTuple):
    """The hashes and total size of the files that a detector loaded."""

    identity: dict[str, Any]
    size_bytes: int
    trained_on: bytes | None = None  # the stored hashes of its training texts


class Source:
    """A model's location: a folder, or one commit of a repository in the Hub's local cache."""

    def __init__(self, kind: str, name: str | None, revision: str | None) -> None:
        if not name:
            remedy = f"Give a folder or a Hugging Face repository: {kind}:MODEL."
            raise InputError(Fault(f"the detector {quoted(kind)} needs a model", remedy))
        self.kind = kind
        self.name = name
        self.commit: str | None = None
        self.folder = Path(name).expanduser()
        if self.folder.is_dir():
            if revision is not None:
                cause = "a folder has no revisions"
                raise InputError(Fault(cause, "Leave out --revision, or name a repository.", name))
        elif self.folder.exists() or not _REPOSITORY.fullmatch(name):
            remedy = "Name the model's folder, or a Hugging Face repository as OWNER/NAME."
            raise InputError(Fault("is not a folder", remedy, name))
        else:
            self.folder = self._download(SETTINGS_FILES, revision)
            self.commit = self.folder.name

    def files(self, *patterns: str) -> list[Path]:
        """Return the files that match, downloading them first if the model is a repository."""
        if self.commit and patterns:
            self._download(patterns, self.commit)
        return matching(self.folder, patterns)

    def names(self) -> list[str]:
        """List all of the model's files, whether or not they have been downloaded."""
        if self.commit:
            with suppress(Exception):  # When offline, list the cached files instead.
                hub = require("huggingface_hub", self.kind)
                return sorted(hub.list_repo_files(self.name, revision=self.commit))
        files = matching(self.folder, ["*", "*/*"])
        return [path.relative_to(self.folder).as_posix() for path in files]

    def torch_weights(self) -> list[Path]:
        """Return the weight files that Transformers would load. It prefers safetensors."""
        for name in ("model.safetensors", "pytorch_model.bin"):
            if single := self.files(name):
                return single
            if index := self.files(f"{name}.index.json"):
                return self.files(*set(read_json(index[0]).get("weight_map", {}).values()))
        raise self.lacks("model.safetensors or pytorch_model.bin")

    def lacks(self, what: str, remedy: str = "Check that it is the model's own.") -> InputError:
        return InputError(Fault(f"holds no {what}", remedy, self.name))

    def artifact(self, weights: Sequence[Path], settings: Sequence[Path]) -> Artifact:
        hashes = file_hashes(self.folder, [*weights, *settings])
        of_weights = combined_hash(dict(list(hashes.items())[: len(weights)]))
        identity = {"artifact_sha256": of_weights, "files": hashes, "revision": self.commit}
        size = sum(path.stat().st_size for path in [*weights, *settings])
        return Artifact(identity, size, self._trained_on(weights[0].parent))

    def _trained_on(self, folder: Path) -> bytes | None:
        name = (folder / HASHES_FILE).relative_to(self.folder).as_posix()
        content = next(map(read_bytes, self.files(glob.escape(name))), None)
        if content is not None:
            TrainedOn.from_bytes(content)  # A damaged file is refused before the run.
        return content

    def _download(self, patterns: Sequence[str], revision: str | None) -> Path:
        hub = require("huggingface_hub", self.kind)
        fetch = partial(
            hub.snapshot_download, self.name, revision=revision, allow_patterns=list(patterns)
        )
        with hub.utils.disable_progress_bars():
            try:
                return Path(fetch())
            except Exception as error:  # The Hub's client raises its HTTP library's errors too.
                response = getattr(error, "response", getattr(error.__cause__, "response", None))
                reason = (
                    type(error).__name__ if response is None else f"HTTP {response.status_code}"
                )
            # Given a commit, the client does not turn to its cache when the Hub is out of reach.
            if response is None:
                with suppress(OSError, ValueError):
                    return Path(fetch(local_files_only=True))
        cause = f"is not a folder, and could not be had from the Hugging Face Hub ({reason})"
        remedy = "Check the name, the revision and the network; a gated model needs HF_TOKEN."
        raise InputError(Fault(cause, remedy, self.name))


def matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})


def folder_artifact(folder: Path) -> Artifact:
    """Hash a model that consists of every file in a folder, as a spaCy pipeline does."""
    files = [
        path
        for path in matching(folder, ["**/*"])
        if not any(part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts)
    ]
    identity = {"artifact_sha256": combined_hash(file_hashes(folder, files))}
    return Artifact(identity, sum(path.stat().st_size for path in files))


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_bytes(path))
    except json.JSONDecodeError as error:
        remedy = "Fetch or export the model again."
        raise InputError(Fault("is not JSON", remedy, str(path), error.lineno)) from None
    if not isinstance(content, dict):
        raise InputError(Fault("is not a JSON object", "Check the model's folder.", str(path)))
    return content


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_hashes(folder: Path, files: Sequence[Path]) -> dict[str, str]:
    return {path.relative_to(folder).as_posix(): file_sha256(path) for path in files}


def combined_hash(hashes: dict[str, str]) -> str:
    """Return a single file's hash, or for several files the hash of `sha256sum`'s output."""
    if len(hashes) == 1:
        return next(iter(hashes.values()))
    lines = "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes))
    return hashlib.sha256(lines.encode()).hexdigest()
