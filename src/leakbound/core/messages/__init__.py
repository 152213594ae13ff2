"""Word what users are told while a command runs, or when it breaks."""
