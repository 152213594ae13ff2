"""Readers of what detectors and cloud services reply."""
