"""One module a format or family of formats, each listed in `formats/registry.py`."""
