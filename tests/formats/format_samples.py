"""One small corpus, written out in every format that can be read."""

import csv
import gzip
import io
import json
import re
import struct
import zipfile
import zlib
from xml.sax.saxutils import quoteattr

import msgspec
import polars
import pytest
from support import CANARY

import leakbound
from leakbound.formats.readers.tools.docbin import string_hash

TEXTS = [f"😀 Ana {CANARY} lives in Köln .", "Nothing to see here .", "Call Bo on 555-0198 now ."]
VALUES = [
    [("NAME", f"Ana {CANARY}"), ("CITY", "Köln")],
    [],
    [("NAME", "Bo"), ("PHONE", "555-0198")],
]
SPANS = [
    [(text.index(value), text.index(value) + len(value), label) for label, value in values]
    for text, values in zip(TEXTS, VALUES, strict=True)
]
GOLD = [{"id": str(n), "text": TEXTS[n], "spans": SPANS[n]} for n in range(3)]
TAG_NAMES = ["B-NAME", "I-NAME", "O", "B-CITY", "B-PHONE"]


def found(documents):
    return [sorted((s.start, s.end, s.label) for s in one.spans) for one in documents]


def refusal(call, *arguments, **options):
    """The message of the error that must come, which quotes nothing of the text."""
    with pytest.raises(leakbound.InputError) as caught:
        call(*arguments, **options)
    assert CANARY not in str(caught.value)
    return str(caught.value)


def save(path, content):
    """Bytes as a file, or a dict of them as a folder."""
    if isinstance(content, dict):
        path.mkdir(exist_ok=True)
        for name, inner in content.items():
            save(path / name, inner)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def lines(records):
    return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in records).encode()


def array(records):
    return json.dumps(records, ensure_ascii=False, indent=1).encode()


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, inner in files.items():
            archive.writestr(zipfile.ZipInfo(name), inner, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def parquet(rows, **options):
    content = io.BytesIO()
    polars.DataFrame(rows).write_parquet(content, **options)
    return content.getvalue()


def workbook(**sheets):
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def _each(document):
    return [document(n, TEXTS[n]) for n in range(3)]


def _spans(n, start="start", end="end", label="label", text=None, **more):
    return [
        {start: a, end: b, label: name, **({text: TEXTS[n][a:b]} if text else {}), **more}
        for a, b, name in SPANS[n]
    ]


def _units(text, at, codec):
    return len(text[:at].encode(codec)) // (2 if "16" in codec else 1)


def _tagged(n):
    def tag(word):
        for start, end, label in SPANS[n]:
            if start <= word.start() < end:
                return f"{'B' if word.start() == start else 'I'}-{label}"
        return "O"

    return [(word[0], tag(word), word.start()) for word in re.finditer(r"\S+", TEXTS[n])]


def _marked(n, text):
    for start, end, label in reversed(SPANS[n]):
        text = f"{text[:start]}<{label}>{text[start:end]}</{label}>{text[end:]}"
    return text


def studio_values(n):
    return [{**one, "labels": [one["labels"]]} for one in _spans(n, label="labels", text="text")]


def studio_annotation(n, by=1, **more):
    results = [{"type": "labels", "from_name": "ner", "value": one} for one in studio_values(n)]
    choice = {"type": "choices", "value": {"choices": ["hard"]}}
    return {"completed_by": by, "was_cancelled": False, "result": [choice, *results], **more}


def _xml(n):
    tags = "".join(
        f'<PHI start="{a}" end="{b}" text={quoteattr(TEXTS[n][a:b])} TYPE="{label}"/>\n'
        for a, b, label in SPANS[n]
    )
    body = f"<TEXT><![CDATA[{TEXTS[n]}]]></TEXT>\n<TAGS>\n{tags}</TAGS>"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<deIdi2b2>\n{body}\n</deIdi2b2>\n'.encode()


def _brat():
    files = {f"{n}.txt": TEXTS[n].encode() for n in range(3)}
    for n in range(3):
        rows = (f"T{a}\t{label} {a} {b}\t{TEXTS[n][a:b]}\n" for a, b, label in SPANS[n])
        files[f"{n}.ann"] = "".join(rows).encode()
    return files


def _cluener(n, text):
    return {"text": text, "label": {name: {text[a:b]: [[a, b - 1]]} for a, b, name in SPANS[n]}}


def _tab(n, text):
    names = ("start_offset", "end_offset", "entity_type", "span_text")
    mentions = _spans(n, *names, identifier_type="DIRECT")
    mentions = [{**one, "entity_id": f"e{at}"} for at, one in enumerate(mentions)]
    return {"doc_id": n, "text": text, "annotations": {"a1": {"entity_mentions": mentions}}}


def _azure(n, text):
    entities = [
        {
            "text": text[a:b],
            "category": label,
            "offset": _units(text, a, "utf-16-le"),
            "length": b - a,
            "confidenceScore": 0.9,
        }
        for a, b, label in SPANS[n]
    ]
    return {"id": str(n), "redactedText": "***", "entities": entities, "warnings": []}


def _dlp(n, text):
    findings = [
        {
            "infoType": {"name": label},
            "likelihood": "LIKELY",
            "location": {
                "byteRange": {
                    k: str(_units(text, at, "utf-8")) for k, at in (("start", a), ("end", b))
                }
            },
        }
        for a, b, label in SPANS[n]
    ]
    return {"result": {"findings": findings} if findings else {}}


def _subwords(n, _):
    return [
        {"entity": tag, "score": 0.9, "index": at, "word": "##x", "start": a, "end": a + len(word)}
        for at, (word, tag, a) in enumerate(_tagged(n), 1)
        if tag != "O"
    ]


def _legacy_spacy(n, text):
    tokens = [{"orth": word, "ner": tag} for word, tag, _ in _tagged(n)]
    return {"id": n, "paragraphs": [{"raw": text, "sentences": [{"tokens": tokens}]}]}


def _token_row(n, tag=str):
    return {
        "tokens": [one[0] for one in _tagged(n)],
        "ner_tags": [tag(one[1]) for one in _tagged(n)],
    }


def _docbin():
    """tests/models has files that spaCy itself wrote."""
    tokens = [(*one[:2], one is not row[-1]) for row in map(_tagged, range(3)) for one in row]
    rows = [
        (
            string_hash(word.encode()),
            "?IOB".index(tag[0]),
            tag[2:] and string_hash(tag[2:].encode()),
        )
        for word, tag, _ in tokens
    ]
    content = {
        "attrs": [65, 77, 78],
        "tokens": b"".join(struct.pack("<3Q", word, role, kind or 0) for word, role, kind in rows),
        "spaces": bytes(space for _, _, space in tokens),
        "lengths": struct.pack("<3i", *(len(_tagged(n)) for n in range(3))),
        "strings": sorted({one for word, tag, _ in tokens for one in (word, tag[2:])}),
        "span_groups": [b"\x90"] * 3,
    }
    return zlib.compress(msgspec.msgpack.encode(content))


SPAN_ROWS = [
    ["id", "text", "start", "end", "label"],
    *([n, TEXTS[n], *span] for n in range(3) for span in SPANS[n] or [("", "", "")]),
]
_FEATURES = {"ner_tags": {"feature": {"names": TAG_NAMES, "_type": "ClassLabel"}, "_type": "List"}}
_NATIVE = lines(_each(lambda n, t: {"id": str(n), "text": t, "spans": _spans(n)}))
_PRESIDIO_KEYS = ("start_position", "end_position", "entity_type", "entity_value")

# By file name: the format it must be taken for, and its content.
GOLD_FILES = {
    "native.jsonl": ("jsonl", _NATIVE),
    "native.jsonl.gz": ("jsonl", gzip.compress(_NATIVE, mtime=0)),
    "values.jsonl": ("jsonl", lines(_each(lambda n, t: {"text": t, "spans": VALUES[n]}))),
    "brat": ("brat", _brat()),
    "brat.zip": ("brat", zipped({f"set/{name}": one for name, one in _brat().items()})),
    "i2b2": ("i2b2", {f"{n}.xml": _xml(n) for n in range(3)}),
    "tokens.conll": (
        "conll",
        "\n".join("".join(f"{w}\t{t}\n" for w, t, _ in _tagged(n)) for n in range(3)).encode(),
    ),
    "studio.json": (
        "label-studio",
        array(
            _each(
                lambda n, t: {"id": n, "data": {"report": t}, "annotations": [studio_annotation(n)]}
            )
        ),
    ),
    "studio-min.json": (
        "label-studio",
        array(
            _each(
                lambda n, t: {
                    "id": n,
                    "text": t,
                    "annotator": 1,
                    "annotation_id": n + 7,
                    **({"ner": studio_values(n)} if SPANS[n] else {}),
                }
            )
        ),
    ),
    "doccano.zip": (
        "doccano",
        zipped(
            {
                "all.jsonl": lines(
                    _each(
                        lambda n, t: {
                            "id": n,
                            "text": t,
                            "label": [
                                [_units(t, a, "utf-16-le"), _units(t, b, "utf-16-le"), name]
                                for a, b, name in SPANS[n]
                            ],
                            "Comments": [],
                        }
                    )
                )
            }
        ),
    ),
    "prodigy.jsonl": (
        "prodigy",
        lines(
            _each(
                lambda n, t: {
                    "text": t,
                    "_input_hash": n,
                    "spans": _spans(n, token_start=0),
                    "answer": "accept",
                }
            )
        ),
    ),
    "docs.spacy": ("docbin", _docbin()),
    "spacy.jsonl": ("spacy", lines(_each(lambda n, t: {"text": t, "ents": _spans(n)}))),
    "spacy-2.json": ("spacy", array(_each(_legacy_spacy))),
    "spacy-pairs.json": ("spacy", array(_each(lambda n, t: [t, {"entities": SPANS[n]}]))),
    "presidio.json": (
        "presidio",
        array(
            _each(
                lambda n, t: {"full_text": t, "spans": _spans(n, *_PRESIDIO_KEYS), "metadata": None}
            )
        ),
    ),
    "stockmark.json": (
        "stockmark",
        array(
            _each(
                lambda n, t: {
                    "curid": "7",
                    "text": t,
                    "entities": [
                        {"name": t[a:b], "span": [a, b], "type": name} for a, b, name in SPANS[n]
                    ],
                }
            )
        ),
    ),
    "tokens.jsonl": ("tokens", lines(map(_token_row, range(3)))),
    "tokens.parquet": (
        "tokens",
        parquet(
            [_token_row(n, TAG_NAMES.index) for n in range(3)],
            metadata={"huggingface": json.dumps({"info": {"features": _FEATURES}})},
        ),
    ),
    "ai4privacy.jsonl": (
        "ai4privacy",
        lines(
            _each(
                lambda n, t: {
                    "id": n,
                    "source_text": t,
                    "target_text": "[NAME]",
                    "privacy_mask": _spans(n, text="value"),
                    "language": "en",
                }
            )
        ),
    ),
    "nemotron.parquet": (
        "nemotron",
        parquet(
            _each(
                lambda n, t: {
                    "uid": str(n),
                    "text": t,
                    "spans": repr(_spans(n)),
                    "document_type": "note",
                }
            )
        ),
    ),
    "gretel.parquet": (
        "gretel",
        parquet(
            _each(
                lambda n, t: {
                    "uid": str(n),
                    "text": t,
                    "entities": repr([{"entity": v, "types": [k]} for k, v in VALUES[n]]),
                }
            )
        ),
    ),
    "gretel-finance.csv": (
        "gretel",
        table([["generated_text", "pii_spans"], *_each(lambda n, t: [t, json.dumps(_spans(n))])]),
    ),
    "tab.json": ("tab", array(_each(_tab))),
    "cluener.json": ("cluener", lines(_each(_cluener))),
    "spans.csv": ("table", table(SPAN_ROWS)),
    "spans.xlsx": (
        "table",
        workbook(about=[["Made in March"]], spans=[["PII study"], [], *SPAN_ROWS]),
    ),
    "documents.tsv": (
        "table",
        table(
            [["id", "text", "spans"], *_each(lambda n, t: [n, t, json.dumps(SPANS[n])])],
            delimiter="\t",
        ),
    ),
    "inline.txt": ("inline", "\n".join(_each(_marked)).encode()),
    "inline.jsonl": ("inline", lines(_each(lambda n, t: {"id": n, "text": _marked(n, t)}))),
    "inline": ("inline", {f"{n}.txt": _marked(n, TEXTS[n]).encode() for n in range(3)}),
}
_REST = _each(lambda n, _: _spans(n, label="entity_type", score=0.85, analysis_explanation=None))
_AWS = _each(lambda n, _: {"Entities": _spans(n, "BeginOffset", "EndOffset", "Type", Score=0.9)})
PREDICTION_FILES = {
    "rest.jsonl": ("presidio-rest", lines(_REST)),
    "rest.json": ("presidio-rest", array(_REST)),
    "rest": ("presidio-rest", {f"{n}.json": array(_REST[n]) for n in range(3)}),
    "pipeline.jsonl": (
        "transformers",
        lines(_each(lambda n, _: _spans(n, label="entity_group", word="x", score=0.9))),
    ),
    "subwords.json": ("transformers", array(_each(_subwords))),
    "openmed.jsonl": (
        "openmed",
        lines(
            _each(
                lambda n, t: {
                    "text": t,
                    "model_name": "m",
                    "entities": _spans(n, text="text", confidence=0.9),
                }
            )
        ),
    ),
    "comprehend.jsonl": ("comprehend", lines(_AWS)),
    "comprehend.out": (
        "comprehend",
        lines({**_AWS[n], "File": "in.txt", "Line": n} for n in (2, 0, 1)),
    ),
    "azure.json": (
        "azure",
        array(
            {
                "kind": "PiiEntityRecognitionResults",
                "results": {"documents": _each(_azure), "errors": []},
            }
        ),
    ),
    "dlp.jsonl": ("google-dlp", lines(_each(_dlp))),
    "by-id.json": ("by-id", array({n: SPANS[n] for n in range(3)})),
    "listed.jsonl": ("jsonl", lines(_each(lambda n, _: {"id": n, "spans": VALUES[n]}))),
    "surfaces.csv": (
        "table",
        table(
            [
                ["doc_id", "start", "end", "text", "type", "score"],
                *([n, a, b, TEXTS[n][a:b], name, 0.5] for n in range(3) for a, b, name in SPANS[n]),
                [1],
            ]
        ),
    ),
}
# doccano's files do not say how their offsets count.
OPTIONS = {"doccano.zip": {"offsets": "utf16"}}
