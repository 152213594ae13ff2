"""Draw charts offline. Import `chart` and `drawing` late, since Altair is slow to load."""
