"""Choose and word what a report says, once for the terminal, the page and the files."""
