"""Read files and in-memory documents into checked columns, and write them back to files."""
