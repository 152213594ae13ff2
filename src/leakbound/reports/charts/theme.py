"""Set the colours and fonts of charts. Dark mode in the page's CSS swaps these exact colours."""

from typing import Any

from leakbound.core.wording import printable

INK, MUTED, GRID, PAPER = "#1b2430", "#566273", "#dde2e9", "#ffffff"
BLUE, ORANGE, GREEN, RED, AMBER = "#1f5fbf", "#b4530a", "#17703f", "#b3261e", "#8a6100"
FONT = "Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif"
_LONGEST_LABEL = 40

_GUIDE = {"labelColor": MUTED, "titleColor": MUTED, "labelFontSize": 12, "titleFontSize": 12}
CONFIG: dict[str, Any] = {
    "font": FONT,
    "background": PAPER,
    "padding": 8,
    "view": {"stroke": None},
    "title": {
        "color": INK,
        "subtitleColor": MUTED,
        "anchor": "start",
        "fontSize": 14,
        "subtitleFontSize": 11,
        "offset": 10,
    },
    "axis": {
        **_GUIDE,
        "titleFontWeight": "normal",
        "gridColor": GRID,
        "domainColor": GRID,
        "tickColor": GRID,
    },
    "legend": {**_GUIDE, "titleFontWeight": "normal"},
    "mark": {"color": BLUE},
    "text": {"color": INK, "fontSize": 12},
    "range": {
        "category": [BLUE, ORANGE, GREEN, RED, AMBER, MUTED],
        "heatmap": ["#eef3fb", BLUE],
        "ramp": ["#eef3fb", BLUE],
    },
}


def plain_text(words: str) -> str:
    """Replace the characters that SVG cannot hold."""
    return printable(words).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def label_text(name: str) -> str:
    """Prepare a user's label for display in a chart."""
    text = plain_text(name[: _LONGEST_LABEL + 1])
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
