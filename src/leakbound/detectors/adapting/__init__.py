"""Helpers that fit a function, program, service or model to the Detector interface."""
