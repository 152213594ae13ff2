"""The corpus of `format_samples` in the formats of INCEpTION, BioC, Argilla and token tools."""

import re
from xml.sax.saxutils import escape, quoteattr

from format_samples import SPANS, TEXTS, array, lines, table


def utf16(text, at):
    return len(text[:at].encode("utf-16-le")) // 2


def _attributes(features):
    return " ".join(f"{name}={quoteattr(value)}" for name, value in features.items())


def xmi(text, *annotations):
    """Each annotation is (layer, start, end, features), in code points."""
    elements = "".join(
        f'<custom:{layer} xmi:id="{number}" sofa="1" begin="{utf16(text, start)}" '
        f'end="{utf16(text, end)}" {_attributes(features)}/>'
        for number, (layer, start, end, features) in enumerate(annotations, 2)
    )
    members = " ".join(str(number + 2) for number in range(len(annotations)))
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" '
        'xmlns:cas="http:///uima/cas.ecore" xmlns:custom="http:///webanno/custom.ecore">'
        f'{elements}<cas:Sofa xmi:id="1" sofaID="_InitialView" sofaString={quoteattr(text)}/>'
        f'<cas:View sofa="1" members="{members}"/></xmi:XMI>'
    ).encode()


def cas_json(text, spans):
    phi = [
        {"%ID": n, "%TYPE": "webanno.custom.PHI", "@sofa": 1, "kind": label}
        | {"begin": utf16(text, start), "end": utf16(text, end)}
        for n, (start, end, label) in enumerate(spans, 2)
    ]
    sofa = {"%ID": 1, "%TYPE": "uima.cas.Sofa", "sofaString": text}
    return array({"%TYPES": {}, "%FEATURE_STRUCTURES": [sofa, *phi]})


def _words(n):
    """Each word with its offsets, and the number and label of its span."""
    for word in re.finditer(r"\S+", TEXTS[n]):
        inside = ((k, s[2]) for k, s in enumerate(SPANS[n], 1) if s[0] <= word.start() < s[1])
        yield word[0], *word.span(), *next(inside, (None, None))


def _tags(n):
    starts = {span[0] for span in SPANS[n]}
    return [
        (word, f"{'B' if start in starts else 'I'}-{label}" if label else "O")
        for word, start, _, _, label in _words(n)
    ]


def _token_spans(n):
    """Each span as its first token, its last token and its label."""
    words = list(_words(n))
    places = [[at for at, w in enumerate(words) if w[3] == k + 1] for k in range(len(SPANS[n]))]
    return [[some[0], some[-1], span[2]] for some, span in zip(places, SPANS[n], strict=True)]


def _webanno(n):
    rows = (
        f"1-{at}\t{utf16(TEXTS[n], a)}-{utf16(TEXTS[n], b)}\t{word}\t"
        + (f"{label}[{number}]\t\n" if label else "_\t\n")
        for at, (word, a, b, number, label) in enumerate(_words(n), 1)
    )
    header = "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.PHI|kind\n\n\n"
    return f"{header}#Text={TEXTS[n]}\n{''.join(rows)}".encode()


def _conllu(n):
    rows = (
        f"{at}\t{word}\t_\tX\t_\t_\t0\tdep\t_\tname={tag}\n"
        for at, (word, tag) in enumerate(_tags(n), 1)
    )
    return f"# text = {TEXTS[n]}\n{''.join(rows)}\n"


def _bioc(n):
    annotations = "".join(
        f'<annotation><infon key="type">{label}</infon><location length="{len(value.encode())}" '
        f'offset="{len(TEXTS[n][:a].encode())}"/><text>{escape(value)}</text></annotation>'
        for a, b, label in SPANS[n]
        for value in [TEXTS[n][a:b]]
    )
    passage = f"<passage><offset>0</offset><text>{escape(TEXTS[n])}</text>{annotations}</passage>"
    return f"<document><id>{n}</id>{passage}</document>\n"


def _bioc_json(n):
    annotations = [
        {"infons": {"type": label}, "locations": [{"offset": a, "length": b - a}]}
        for a, b, label in SPANS[n]
    ]
    return {"id": n, "passages": [{"offset": 0, "text": TEXTS[n], "annotations": annotations}]}


def _pubtator(n):
    title, abstract = TEXTS[n].split(" ", 1)
    rows = "".join(f"{n}\t{a}\t{b}\t{TEXTS[n][a:b]}\t{label}\t-\n" for a, b, label in SPANS[n])
    return f"{n}|t|{title}\n{n}|a|{abstract}\n{rows}\n"


def _objects(n):
    return [{"start": start, "end": end, "label": label} for start, end, label in SPANS[n]]


def _tokens(n):
    return TEXTS[n].split()


def _dataturks(n):
    annotations = [
        {"label": [label], "points": [{"start": a, "end": b - 1, "text": TEXTS[n][a:b]}]}
        for a, b, label in SPANS[n]
    ]
    return {"content": TEXTS[n], "annotation": annotations}


def _spert(n):
    entities = [{"type": label, "start": a, "end": b + 1} for a, b, label in _token_spans(n)]
    return {"tokens": _tokens(n), "entities": entities, "relations": [], "orig_id": n}


def _argilla(n):
    responses = {"pii": [{"value": _objects(n), "user_id": "u"}], "tone": [{"value": "calm"}]}
    return {"id": n, "fields": {"note": TEXTS[n]}, "responses": responses, "status": "completed"}


_ALL = range(3)
TOOL_FILES = {
    "xmi": (
        "uima-xmi",
        {
            f"{n}.xmi": xmi(TEXTS[n], *(("PHI", a, b, {"kind": k}) for a, b, k in SPANS[n]))
            for n in _ALL
        },
    ),
    "cas": ("uima-json", {f"{n}.json": cas_json(TEXTS[n], SPANS[n]) for n in _ALL}),
    "webanno": ("webanno-tsv", {f"{n}.tsv": _webanno(n) for n in _ALL}),
    "bioc.xml": ("bioc", f"<collection>{''.join(map(_bioc, _ALL))}</collection>".encode()),
    "bioc.json": ("bioc", array({"infons": {}, "documents": list(map(_bioc_json, _ALL))})),
    "pubtator.txt": ("pubtator", "".join(map(_pubtator, _ALL)).encode()),
    "misc.conllu": ("conll", "".join(map(_conllu, _ALL)).encode()),
    "token-rows.csv": (
        "token-rows",
        table([("Sentence #", "Word", "Tag"), *((n, *row) for n in _ALL for row in _tags(n))]),
    ),
    "gliner.json": (
        "token-spans",
        array([{"tokenized_text": _tokens(n), "ner": _token_spans(n)} for n in _ALL]),
    ),
    "spert.json": ("token-spans", array(list(map(_spert, _ALL)))),
    "dataturks.json": ("dataturks", lines(map(_dataturks, _ALL))),
    "argilla.json": ("argilla", array(list(map(_argilla, _ALL)))),
    "argilla-1.jsonl": (
        "argilla",
        lines({"text": TEXTS[n], "annotation": _objects(n), "annotation_agent": "u"} for n in _ALL),
    ),
    "privacy-filter.jsonl": (
        "privacy-filter",
        lines(
            {"text": TEXTS[n], "spans": {f"{k}: {TEXTS[n][a:b]}": [[a, b]] for a, b, k in SPANS[n]}}
            for n in _ALL
        ),
    ),
}
