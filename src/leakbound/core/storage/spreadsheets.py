"""Escape CSV cells so that a spreadsheet does not run them as formulas."""

_FORMULA_STARTS = frozenset("=+-@＝＋－＠")


def as_text_cell(value: str) -> str:
    """Return the value, with an apostrophe in front if it could be read as a formula."""
    risky = value[:1] in ("\t", "\r", "\n") or value.lstrip()[:1] in _FORMULA_STARTS
    return f"'{value}" if risky else value
