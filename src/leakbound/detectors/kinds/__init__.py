"""The built-in kinds of detector, each listed in `built_in.py`."""
