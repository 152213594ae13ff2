"""Serve the review page on this machine. The page itself is in `static/`."""
