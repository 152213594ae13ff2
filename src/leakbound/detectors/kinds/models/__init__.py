"""Detectors that load a model. Each module imports its library only in `load`."""
