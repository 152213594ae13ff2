"""Lay out each kind of result for a terminal."""
