"""Confidence intervals, verdicts and sample sizes, computed from counts."""
