"""The analyses behind the commands (evaluate, compare, audit and so on) and their result types."""
