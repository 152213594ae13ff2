"""The `plan`, `curve` and `sample` analyses: how many documents to annotate, and which."""
