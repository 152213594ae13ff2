"""Review a sample of passages to bound what a detector leaks, without any gold."""
