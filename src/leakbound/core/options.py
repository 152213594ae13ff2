"""Declare each option that commands share: its flag, its help, and where it applies.

Flags, completion, policy keys, signatures, locks and `api/keywords.py` are derived from these
rows. To add an option, write its row here and its field, with a default, in the struct that
carries it: `Options` (and `ReadOptions`, for a reader), `DetectorOptions` or `RunOptions`. Then
run `tools/publish_contract.py`. An option that is not set enters no signature and no lock.
"""

from functools import partial
from typing import Any, NamedTuple


class Option(NamedTuple):
    type: Any  # of the flag's value; a list means that the flag may be repeated
    metavar: str | None
    help: str
    panel: str | None = None  # its heading in `--help`; without one it has no flag
    keyword: str | None = None  # the type of the Python keyword, where it is wider than the flag's
    choices: tuple[str, ...] = ()  # what shell completion offers
    minimum: int | None = None  # checked for a detector's options
    signed: bool = True  # False if it moves no figure, or has a place of its own in a signature
    locked: bool = True  # False for what belongs to the detector under test, which may change
    in_policy: bool = True  # a policy's suite may set it
    in_rule: bool = False  # so may a single rule
    is_file: bool = False  # it may name a file, which no output may overwrite
    one_input: bool = False  # `read`, `inspect` and other commands with one input take it too
    gold_only: bool = False  # the reader of the predictions is not given it
    needs_every_shard: bool = False  # with it, a folder's files cannot be read in parallel
    needs_detector: bool = False  # it is refused where no detector is run


def panel(heading: str, /, **options: Option) -> dict[str, Option]:
    """Put options under one heading of `--help`, in this order."""
    return {name: option._replace(panel=heading) for name, option in options.items()}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


_predictions_option = partial(Option, locked=False)
_run_option = partial(Option, signed=False, locked=False)
_detector_option = partial(_run_option, needs_detector=True)
_COLUMNS, _NAMES = "str | Mapping[str, str]", "str | Sequence[str]"

# fmt: off
READING = panel(
    "Reading",
    gold_format=Option(str, "NAME", "The gold's format, if it is not recognised.", signed=False),
    predictions_format=_predictions_option(
        str, "NAME", "The predictions' format, likewise.", signed=False),
    gold_offsets=Option(
        str, "HOW", "How offsets count: codepoints (default), utf16, bytes, graphemes or tokens; "
        "after a comma, inclusive, one-based, lf, crlf, bom, no-bom, stripped, nfc or nfd.",
        needs_every_shard=True),
    predictions_offsets=_predictions_option(
        str, "HOW", "How the predictions' offsets count, likewise.", needs_every_shard=True),
    gold_encoding=Option(str, "NAME", "The gold's encoding, if it cannot be told."),
    predictions_encoding=_predictions_option(str, "NAME", "The predictions' encoding, likewise."),
    annotator=Option(
        str, "NAME", "Whose annotations to use, of several; or first.",
        keyword="str | int", one_input=True, gold_only=True, needs_every_shard=True),
    predictions_annotator=_predictions_option(
        str, "NAME", "Which model version or annotator, likewise.",
        keyword="str | int", needs_every_shard=True),
    columns=Option(
        str, "ROLE=NAME,...", "Unusual column or key names: text=body,label=kind.",
        keyword=_COLUMNS, one_input=True),
    predictions_columns=_predictions_option(
        str, "ROLE=NAME,...", "The same, for the predictions alone.", keyword=_COLUMNS),
    fields=Option(
        str, "A,B", "The texts of each record, as columns or JSONPath: subject,body or "
        "messages[*].content.", keyword=_NAMES, one_input=True, needs_every_shard=True),
    tag_names=Option(
        str, "O,B-X,...", "The names of numbered tags, in order.", keyword=_NAMES, one_input=True),
    meta=Option(
        str, "FILE", "A table of fields such as domain or date, joined by id.", keyword="StrPath",
        signed=False, is_file=True, one_input=True, gold_only=True, needs_every_shard=True),
    texts=Option(
        str, "CORPUS", "If GOLD is a review's folder: its corpus, if that has moved.",
        keyword="Documents", signed=False, locked=False, is_file=True),
    entity_rule=Option(
        str, "HOW", "For entity_recall: linked (default), value, direct or quasi.",
        choices=("linked", "value", "direct", "quasi"), gold_only=True, needs_every_shard=True),
    pair_by=_predictions_option(
        str, "HOW", "How predictions meet gold documents: id (default) or position.",
        choices=("id", "position"), needs_every_shard=True),
    repair=Option(
        str, "HOW", "For invalid tag sequences: conlleval (default) or discard.",
        choices=("conlleval", "discard"), one_input=True),
    missing=Option(
        str, "HOW", "For a document without a prediction record: error or empty.",
        choices=("error", "empty")),
    extra=Option(
        str, "HOW", "For predictions on a document that the gold lacks: error, or ignore (the "
        "default if sample drew the gold).", choices=("error", "ignore"), needs_every_shard=True),
    redacted=_predictions_option(
        bool, None, "The predictions are masked texts: records of id and text."),
)
COUNTING = panel(
    "Counting",
    match=Option(
        str, "MODE", "overlap (default), exact or iou.",
        choices=("overlap", "exact", "iou"), signed=False, in_rule=True),
    iou=Option(
        float, "SHARE", "The least character IoU that matches (0.9).", signed=False, in_rule=True),
    labels=Option(
        str, "HOW", "auto (default), as-is, or a label file.",
        keyword="StrPath | Mapping[str, Any]", signed=False, is_file=True),
    ignore_labels=Option(bool, None, "Ask only whether it is PII at all.", in_rule=True),
    only=Option(
        list[str], "A,B", "Score these gold labels, or classes, alone.",
        keyword=_NAMES, in_rule=True),
    threshold=_predictions_option(
        str, "SCORE", "Keep spans that score at least this, or have no score. Or a file with a "
        "score for each label.", keyword="float | Mapping[str, float] | StrPath", is_file=True),
    beta=Option(float, "B", "Also give F-beta; above 1 favours recall.", in_rule=True),
    by=Option(
        list[str], "FIELD", "Slice by a meta field, label, script, shape, section, span_length or "
        "document_length. a,b crosses two. May be repeated.",
        choices=("label", "script", "shape", "section", "span_length", "document_length"),
        keyword="str | Sequence[str | Sequence[str]]", signed=False, in_policy=False),
)
PEOPLE = panel(
    "People",
    person=Option(
        str, "FIELD", "Also count exposed people, by the field that says whom a document is about.",
        in_rule=True),
    together=Option(
        list[str], "A,B", "Labels that expose a person when all of them leak. May be repeated.",
        keyword="str | Sequence[str | Sequence[str]]", in_rule=True),
)
INTERVALS = panel(
    "Intervals",
    interval=Option(
        str, "KIND", "guarded (default), wilson, clopper-pearson or bootstrap.",
        choices=("guarded", "wilson", "clopper-pearson", "bootstrap"), signed=False),
    confidence=Option(float, "LEVEL", "Two-sided (0.95).", signed=False, in_rule=True),
    cluster=Option(
        str, "FIELD", "A larger sampling unit: a field such as patient, or template.",
        signed=False),
    weight=Option(
        str, "FIELD", "Sampling weights (sample_weight, if the gold has it), or none.",
        signed=False),
    population=Option(
        str, "CORPUS", "Unlabelled documents that the gold stands for. Text in far longer ones "
        "counts as unmeasured.", keyword="Documents", signed=False, locked=False, is_file=True),
    seed=Option(int, "N", "For resampling (0)."),
)
DETECTING = panel(
    "Detector",
    filter=_run_option(
        list[str], "FILTER", "Post-filter: everywhere, allow-list:FILE, bare-number-address or "
        "python:MODULE:CALLABLE. May be repeated.",
        keyword="FilterSource | Iterable[FilterSource]"),
    threshold=COUNTING["threshold"],
    language=_detector_option(str, "CODE", "The texts' language, such as en or ja."),
    entities=_detector_option(
        str, "A,B", "The labels to ask the detector for. To score only some, use --only.",
        keyword=_NAMES),
    device=_detector_option(str, "NAME", "cpu, cuda or cuda:N."),
    revision=_detector_option(str, "REV", "The model's branch, tag or commit."),
    decoder=_detector_option(
        str, "NAME", "argmax or viterbi, for hf: and onnx:.", choices=("argmax", "viterbi")),
    trim_punctuation=_detector_option(bool, None, "Take punctuation off the ends of spans."),
    window=_detector_option(
        int, "N", "The most read at once: tokens for hf: and onnx:, else characters.", minimum=1),
    window_overlap=_detector_option(int, "N", "How much neighbouring windows share.", minimum=0),
    truncate=_detector_option(bool, None, "Read only the first window, and report what was left."),
    batch_size=_detector_option(int, "N", "Windows a model reads at once.", minimum=1),
    threads=_detector_option(int, "N", "CPU threads for each worker's model.", minimum=1),
    trust_remote_code=_detector_option(
        bool, None, "Let openmed: run the Python in a privacy-filter model's folder."),
    header_env=_detector_option(
        str, "VARIABLE", "The environment variable that holds an HTTP header."),
    endpoint=_detector_option(str, "URL", "For llm:, the OpenAI-compatible service to send to."),
    key_env=_detector_option(str, "VARIABLE", "The environment variable that holds its key."),
    prompt=_detector_option(
        str, "FILE", "Your own instructions for llm:.", keyword="StrPath", is_file=True),
    request=_detector_option(
        str, "JSON", 'More fields for each request of llm:, as {"temperature": 1}.',
        keyword="str | Mapping[str, Any]"),
) | panel(
    "Running the detector",
    workers=_run_option(
        int, "N", "Local processes, for a detector (1) or for shards (every core). For llm:, "
        "requests at once (4)."),
    scheduler=_run_option(
        str, "ADDRESS", "Run the detector, or read shards, on this Dask cluster."),
    timeout=_detector_option(
        float, "SECONDS", "Time allowed for a document, or for an HTTP request."),
    retries=_detector_option(
        int, "N", "Further tries of an HTTP request (3 by default).", minimum=0),
    on_failure=_detector_option(
        str, "error|empty", 'empty counts a failed document as "found nothing".',
        choices=("error", "empty")),
    repeats=Option(
        int, "N", "Run a detector that varies N times. A target must hold in every run.",
        needs_detector=True),
    show_text=_run_option(
        bool, None, "May show corpus text: a detector's messages, documents in --html.",
        in_policy=False),
) | {"progress": _run_option(bool, None, "Show a progress bar.", in_policy=False)}
# fmt: on

# Only the commands that count people give those options a flag, by also naming `PEOPLE`.
_UNFLAGGED = {name: option._replace(panel=None) for name, option in PEOPLE.items()}
SCORING = COUNTING | INTERVALS | READING | _UNFLAGGED
OPTIONS = DETECTING | SCORING
# A command with one input takes `gold_X` as `X`.
ONE_INPUT = panel(
    "Reading",
    format=Option(str, "NAME", "The input's format, if it is not recognised."),
    offsets=READING["gold_offsets"],
    encoding=Option(str, "NAME", "The input's encoding, if it cannot be told."),
    **{name: option for name, option in READING.items() if option.one_input},
)
