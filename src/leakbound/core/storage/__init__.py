"""Decode files, keep private logs, and write cells that stay text."""
