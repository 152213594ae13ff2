"""Readers of the formats in which published corpora come."""
