"""Read a UIMA CAS, saved as XMI or as JSON. No type system is needed."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from leakbound.formats.parsing.fields import Fields, as_list, as_meta, as_offset, as_text
from leakbound.formats.parsing.json_values import is_json, unopened_values
from leakbound.formats.parsing.rows import converted
from leakbound.formats.parsing.xml import parse_xml, root_name
from leakbound.formats.readers.inception.layers import Annotation, document
from leakbound.formats.records import Format, MalformedError, Reading, Record

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_SOFA, _FIRST_VIEW = "uima.cas.Sofa", "_InitialView"
_XMI_ID = "{http://www.omg.org/XMI}id"
_JSON_MARKS = ('"%FEATURE_STRUCTURES"', '"%TYPES"', '"_referenced_fss"', '"_context"')
_PLACE = ("begin", "end", "sofa")
_LINKS = ("Governor", "Dependent")  # an annotation with these is a relation between two others


class _Structure(NamedTuple):
    """One of the things that a CAS lists: a text (a "sofa"), an annotation or something else."""

    id: str
    type: str
    features: Mapping[str, Any]


def _is_json(reading: Reading) -> bool:
    head = reading.source.head
    if not is_json(reading.source) or not any(mark in head for mark in _JSON_MARKS):
        return False
    return '"_context"' not in head or '"_types"' in head


def _read_xmi(reading: Reading) -> Iterator[Record]:
    if (root := parse_xml(reading)) is None:
        return
    structures = [_from_element(one) for one in root]
    views = [one.features for one in structures if one.type == "uima.cas.View"]
    members = {name for view in views for name in str(view.get("members", "")).split()}
    try:
        yield _record(structures, members if views else None, reading)
    except MalformedError as error:
        reading.fault(error.cause, error.remedy)


def _from_element(element: "Element") -> _Structure:
    """The namespace `http:///webanno/custom.ecore` stands for the package `webanno.custom`."""
    namespace, _, name = element.tag.rpartition("}")
    package = namespace.removeprefix("{http:///").removesuffix(".ecore").replace("/", ".")
    features: dict[str, Any] = {k: v for k, v in element.attrib.items() if k != _XMI_ID}
    for child in element:  # a feature with several values
        if isinstance(features.setdefault(child.tag, []), list):
            features[child.tag].append(child.text)
    package = package.removeprefix("uima.noNamespace")
    return _Structure(element.get(_XMI_ID, ""), f"{package}.{name}".lstrip("."), features)


def _read_json(reading: Reading) -> Iterator[Record]:
    return converted(unopened_values(reading), reading, _from_json)


def _from_json(cas: Fields, reading: Reading, _: int) -> Record:
    if "_views" in cas:
        return _record(list(_legacy_structures(cas)), None, reading)
    given = cas.need("%feature_structures")
    if isinstance(given, Mapping):
        given = [{**as_meta(one, "a feature structure"), "%ID": key} for key, one in given.items()]
    objects = [as_meta(one, "a feature structure") for one in as_list(given, "the CAS")]
    arrays = {str(one.get("%ID")): one["%ELEMENTS"] for one in objects if "%ELEMENTS" in one}
    structures = []
    for one in objects:
        features = {key: value for key, value in one.items() if key[:1] not in "%@"}
        for key in (key for key in one if key.startswith("@")):
            features[key[1:]] = arrays.get(str(one[key]), one[key])
        structures.append(_Structure(str(one.get("%ID")), str(one.get("%TYPE")), features))
    views = [as_meta(one, "a view") for one in as_meta(cas.get("%views"), "the views").values()]
    members = {str(one) for view in views for one in as_list(view.get("%MEMBERS", []), "a view")}
    return _record(structures, members if views else None, reading)


def _legacy_structures(cas: Fields) -> Iterator[_Structure]:
    """The older JSON lists annotations by type, and apart from them those that are linked to."""
    linked = as_meta(cas.get("_referenced_fss"), '"_referenced_fss"')
    for key, given in linked.items():
        if (features := as_meta(given, "a feature structure")).get("_type") == "Sofa":
            yield _Structure(key, _SOFA, features)
    for view in as_meta(cas.get("_views"), '"_views"').values():
        for name, listed in as_meta(view, "a view").items():
            for one in as_list(listed, "a layer"):
                features = as_meta(
                    linked.get(str(one)) if type(one) is int else one, "an annotation"
                )
                yield _Structure("", name, {k: v for k, v in features.items() if k != "_type"})


def _record(structures: list[_Structure], members: set[str] | None, reading: Reading) -> Record:
    """`members` are the annotations that belong to a view. Others were deleted."""
    sofas = [one for one in structures if one.type == _SOFA and "sofaString" in one.features]
    if not sofas:
        raise MalformedError("the CAS holds no text", "Export it with its text (sofaString).")
    annotations = [
        one
        for one in structures
        if "end" in one.features
        and (members is None or one.id in members)
        and not any(link in one.features for link in _LINKS)
    ]
    used = {
        str(one.features.get("sofa")) for one in annotations if not one.type.startswith("uima.")
    }
    if len(sofas) > 1:
        first = [one for one in sofas if one.features.get("sofaID") == _FIRST_VIEW]
        sofas = [one for one in sofas if one.id in used] or first or sofas
    if len(sofas) > 1:
        cause = "the CAS holds annotations on several texts (views)"
        raise MalformedError(cause, "Save the view to read as a CAS of its own.")
    text = as_text(sofas[0].features["sofaString"], '"sofaString"') or ""
    return document(text, map(_annotation, annotations), reading)


def _annotation(structure: _Structure) -> Annotation:
    given = structure.features
    begin = as_offset(given.get("begin", 0), 'an annotation\'s "begin"')  # JSON leaves out a 0
    features = {}
    for name, value in given.items():
        values = value if isinstance(value, list) else [value]
        if name not in _PLACE and (
            strings := [one for one in values if isinstance(one, str) and one]
        ):
            features[name] = strings
    return Annotation(
        structure.type, begin, as_offset(given["end"], 'an annotation\'s "end"'), features
    )


XMI = Format(lambda reading: root_name(reading.source) == "XMI", _read_xmi)
JSON = Format(_is_json, _read_json)
