"""Mask texts and files with a detector, for `leakbound redact` and `leakbound.redactor`."""
