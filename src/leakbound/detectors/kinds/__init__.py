"""The built-in kinds of detector, each listed in `detectors/registry.py`."""
