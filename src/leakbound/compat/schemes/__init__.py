"""Score the same predictions under every tool's counting scheme, side by side."""

from leakbound.compat.schemes.comparison import Schemes, compare_schemes

__all__ = ["Schemes", "compare_schemes"]
