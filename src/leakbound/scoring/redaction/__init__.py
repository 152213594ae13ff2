"""Recover the spans that a redactor removed, by aligning its output with the original text."""
