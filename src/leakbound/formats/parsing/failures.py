"""Refuse a record that reports an error or a partial answer, which is not "found nothing"."""

import re
from collections.abc import Mapping

from leakbound.core.columns.meta import as_text
from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.records import MalformedError, Reading

_ERRORS = (
    *("error", "errors", "errorcode", "error_code", "errormessage", "error_message"),
    *("error_msg", "error_type", "err", "__type", "is_error", "exception", "traceback"),
    *("failed", "failure", "timed_out"),
)
_CUT_SHORT = ("truncated", "is_truncated", "findingstruncated", "findings_truncated")
_STATES = ("status", "status_code", "statuscode", "httpstatuscode", "http_status")
_SUCCESS = ("success", "ok")
PAGE_TOKENS = (
    *("paginationtoken", "nexttoken", "nextpagetoken", "next_page_token"),
    *("nextlink", "@nextlink", "continuationtoken"),
)
_NEXT_PAGE = frozenset(
    {
        *PAGE_TOKENS,
        *("next_token", "page_token", "pagetoken", "continuation_token", "pagination_token"),
        *("next_cursor", "nextcursor", "next_page", "nextpage", "next_link", "@odata.nextlink"),
        *("has_more", "hasmore", "has_next", "hasnext", "has_next_page", "hasnextpage"),
    }
)
_ABOUT_PAGES = ("pagination", "paging", "page_info", "pageinfo", "meta", "response_metadata")
_FAILED = re.compile(r"error|(partially)?fail(ed|ure)|timeout|timed.out|[45]\d\d", re.IGNORECASE)
FAILURE_KEYS = frozenset((*_ERRORS, *_CUT_SHORT, *_STATES, *_SUCCESS, "responsemetadata"))


def refuse_failure(fields: Fields, reading: Reading | None = None) -> None:
    """With a `reading` that knows the gold, what the record only copies from there is no error."""
    if FAILURE_KEYS.isdisjoint(fields.keys()):
        return
    failed = [key for key in _ERRORS if _is_set(fields.get(key))]
    # Beside a text, a status may as well be that of a ticket or a payment. Only the gold can tell.
    if (reading and reading.gold) or fields.key(*key_names.SURE_TEXT) not in fields:
        failed += _failed_states(fields)
    if not all(_is_copied(key, fields, reading) for key in failed):
        cause = "the detector reported an error here, not its findings"
        raise MalformedError(cause, "Run it again on the documents that failed.")
    if any(_is_set(fields.get(key)) and not _is_copied(key, fields, reading) for key in _CUT_SHORT):
        cause = "the detector reported that these findings are truncated"
        raise MalformedError(cause, "Send the text in smaller pieces, or raise its limit.")


def refuse_first_page(fields: Fields, reading: Reading | None = None) -> None:
    """For replies of no known service, whose pages cannot be joined."""
    if points_to_next_page(fields, reading):
        cause = "the reply is cut short: it points to a next page"
        raise MalformedError(cause, "Save the spans of all its pages in one record.")


def points_to_next_page(fields: Fields, reading: Reading | None = None) -> bool:
    inner = (one for key in _ABOUT_PAGES if isinstance(one := fields.get(key), Mapping))
    own = {"id": fields.get(*key_names.ID)}
    return any(
        _is_set(value) and not _is_copied(key, Fields({**own, key: value}, "the record"), reading)
        for layer in (fields.given, *inner)
        for key, value in layer.items()
        if str(key).strip().lower() in _NEXT_PAGE
    )


def _failed_states(fields: Fields) -> list[str]:
    if isinstance(inner := fields.get("responsemetadata"), Mapping):
        return _failed_states(Fields(inner, "the record"))
    failed = [key for key in _STATES if _FAILED.fullmatch(str(fields.get(key)).strip())]
    return failed + [key for key in _SUCCESS if str(fields.get(key)).strip().lower() == "false"]


def _is_copied(key: str, fields: Fields, reading: Reading | None) -> bool:
    if reading is None or (gold := reading.gold) is None or key not in gold.meta.fields:
        return False
    value, name = as_text(fields.given, key), as_text(fields.given, fields.key(*key_names.ID))
    if name is not None and name in gold.numbers:
        return as_text(gold.meta.of(gold.numbers[name]), key) == value
    return value in gold.meta.column(key, exact=True)[1]


def _is_set(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().lower() not in ("", "false", "0", "none", "null")
    return value.size > 0 if hasattr(value, "shape") and value.shape else bool(value)  # type: ignore[attr-defined]
