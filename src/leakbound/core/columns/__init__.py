"""The columns that a corpus keeps beside its spans: character classes, meta and read text."""
