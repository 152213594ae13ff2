"""`leakbound.redact` and `leakbound.redactor`: mask text with the detector that was measured."""

import contextlib
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import msgspec

from leakbound.api.keywords import DetectKeywords
from leakbound.core.errors import Fault, InputError, require, require_known_version
from leakbound.core.files import StrPath, check_output, is_folder, read_settings
from leakbound.core.messages.python_wording import for_caller
from leakbound.core.wording import counted
from leakbound.detectors.adapting.named_files import files_named_by
from leakbound.detectors.registry import DetectorSource
from leakbound.detectors.running.options import run_options_of
from leakbound.detectors.running.runner import Runner
from leakbound.formats.files.source import Source
from leakbound.gates.certified import pipeline_in, require_certified, require_passed
from leakbound.gates.evidence import Check
from leakbound.gates.policy import read_policy
from leakbound.inputs.options import read_options
from leakbound.redacting.destination import Destination
from leakbound.redacting.masks import style_named
from leakbound.redacting.pipeline import Pipeline
from leakbound.redacting.records import RecordMasker
from leakbound.redacting.run import Redaction, Run, WithheldError
from leakbound.redacting.service import Redactor


def redact(
    source: StrPath,
    detector: DetectorSource | None = None,
    *,
    output: StrPath | None,
    policy: StrPath | None = None,
    suite: str | None = None,
    evidence: StrPath | None = None,
    style: str = "label",
    fields: str | Sequence[str] | None = None,
    encoding: str | None = None,
    restart: bool = False,
    **options: Unpack[DetectKeywords],
) -> Redaction:
    """Write a masked copy of a text file, a folder, JSON Lines, CSV or Parquet.

    Args:
        output: Where the copy goes; None is standard output. A broken run resumes.
        fields: The texts of each record, as columns or JSONPath; by default its `text`.
        restart: Discard the work of an earlier, unfinished run.
        detector, policy, suite, evidence, style, options: As for `redactor`.

    Raises:
        DetectorError: If the detector failed on some records. They are withheld, and the
            others have been written.
    """
    is_path = isinstance(source, str | os.PathLike)
    require({"redact takes a path; leakbound.redactor masks texts in memory": is_path})
    loader = _Loader(detector, policy, suite, evidence, options)
    reading = read_options({"fields": fields, "encoding": encoding})
    masker = RecordMasker(reading.fields, style_named(style, loader.language))
    if output is not None and not is_folder(output) and not is_folder(source):
        check_output(output, loader.files)
    opened = Source(source, "input")
    destination = Destination(opened, output, reading)
    runner, notices = loader.load()
    is_complete = False
    try:
        destination.begin(restart=restart)
        pipeline = Pipeline(runner, destination.work)
        run = Run(opened.name, destination, masker, pipeline)
        run.write_drafts()
        if run.written or not run.withheld:
            destination.publish()
        is_complete = not run.withheld
    finally:
        runner.close()
        destination.end(is_complete=is_complete)
    notices += pipeline.notices
    if destination.is_resumed:
        notices.append("Resumed: an earlier run's spans were reused where nothing had changed.")
    if unread := pipeline.unread_characters:
        notices.append(
            f"Warning: --truncate left {counted(unread, 'character')} unread and unmasked."
        )
    redaction = Redaction(
        identity=runner.identity,
        certified=evidence is not None,
        records=run.written,
        withheld=run.withheld,
        masks=masker.masks,
        notices=[*notices, *masker.notices(), *destination.notices()],
    )
    if run.withheld:
        raise WithheldError(redaction, run.failures)
    return redaction


def redactor(
    detector: DetectorSource | None = None,
    *,
    policy: StrPath | None = None,
    suite: str | None = None,
    evidence: StrPath | None = None,
    style: str = "label",
    **options: Unpack[DetectKeywords],
) -> Redactor:
    """Load a detector once, and return a function from a text to that text masked.

    The function raises `DetectorError` if the detector fails. It has `close`, and works in `with`.

    Args:
        detector: As for `detect`. Give this or `policy`.
        policy: A release policy, whose suite gives the detector, threshold, filters and windows.
        suite: Which suite, if they differ.
        evidence: What `check -o` wrote. Refuse unless it passed with this very detector.
        style: `"label"`, `"stars"`, `"numbered"` or `"pseudonym"`.
        options: Those of `detect`, such as `threshold` and `filter`.
    """
    loader = _Loader(detector, policy, suite, evidence, options)
    mask = Redactor(loader.load, style_named(style, loader.language))
    for notice in mask.notices:
        warnings.warn(for_caller(notice), stacklevel=2)
    return mask


class _Loader:
    """Checks the arguments at once, and loads the detector when asked."""

    def __init__(
        self,
        detector: DetectorSource | None,
        policy: StrPath | None,
        suite: str | None,
        evidence: StrPath | None,
        options: Mapping[str, Any],
    ) -> None:
        rules = {
            "give one of --detector and --policy": (detector is None) != (policy is None),
            "--suite needs --policy or --evidence": suite is None or bool(policy or evidence),
            "a failed document is always withheld, so --on-failure does not apply": (
                options.get("on_failure") in (None, "error")
            ),
            "a text is masked once, so --repeats does not apply": options.get("repeats")
            in (None, 1),
        }
        require(rules)
        self._suite, self._evidence = suite, os.fspath(evidence or "")
        self._folder, self._notices = Path.cwd(), []
        self._check = None if evidence is None else _passed_check(self._evidence)
        self.files: list[StrPath] = [one for one in (policy, evidence) if one is not None]
        if policy is not None:
            read = read_policy(policy)
            detector, options = pipeline_in(read, suite, options)
            self._folder = read.folder
            self.files += read.paths()
            if self._check is not None and self._check.inputs["policy"]["sha256"] != read.sha256:
                self._notices.append("Warning: the policy has changed since the check.")
        assert detector is not None
        filters = options.get("filter")
        named = [detector, *(filters if isinstance(filters, list | tuple) else [filters])]
        self.files += files_named_by(named, self._folder)
        self._detector, self.language = detector, options.get("language")
        with contextlib.chdir(self._folder):  # a policy's paths are relative to it
            self._options = run_options_of({**options, "progress": None})

    def load(self) -> tuple[Runner, list[str]]:
        with contextlib.chdir(self._folder):
            runner = Runner(self._detector, self._options)
        if self._check is None:
            return runner, runner.notices
        try:
            said = require_certified(self._check, self._evidence, runner.identity, self._suite)
        except InputError:
            runner.close()
            raise
        return runner, [*runner.notices, *self._notices, *said]


def _passed_check(file: str) -> Check:
    try:
        check = msgspec.json.decode(read_settings(file), type=Check)
    except (msgspec.DecodeError, RecursionError):
        remedy = "Give the file that leakbound check POLICY -o FILE wrote."
        raise InputError(Fault("it is not the result of a check", remedy, file)) from None
    require_known_version(check.format_version, file)
    require_passed(check, file)
    return check
