"""Parse an XML file without expanding entities or fetching anything."""

import re
from typing import TYPE_CHECKING

from leakbound.formats import limits
from leakbound.formats.files.source import Source
from leakbound.formats.records import Reading

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_ROOT = re.compile(
    r"\s*+(?:<!--.*?-->\s*+|<[?!][^>]*+>\s*+|\]>\s*+)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL
)


def root_name(source: Source) -> str | None:
    """The name of the outermost element, without its prefix, if the file starts like XML."""
    found = _ROOT.match(source.head[:5000])
    return found[1] if found else None


def parse_xml(reading: Reading) -> "Element | None":
    """Return the root, or report a fault and return None."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import ParseError, fromstring

    text = reading.source.text()
    if text.count("<") > 2 * limits.DOCUMENT_SPANS:
        cause = f"it has more tags than the limit of {limits.DOCUMENT_SPANS:,} spans allows"
        reading.fault(cause, "Split it into several documents.")
        return None
    try:
        return fromstring(text.lstrip())
    except DefusedXmlException:
        cause = "it declares XML entities, which are never expanded"
        reading.fault(cause, "Remove the DOCTYPE, and write their text in place.")
    except (ParseError, LookupError, ValueError) as error:
        line, column = getattr(error, "position", (1, 0))
        remedy = "Mend the XML there; a file cut short also gives this."
        reading.fault(f"invalid XML at column {column + 1}", remedy, line)
    return None
