"""Open files, folders and archives, and decode their bytes to text."""
