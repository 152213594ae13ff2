"""Readers of formats that label tokens: columns of tags, lists of tags and token offsets."""
