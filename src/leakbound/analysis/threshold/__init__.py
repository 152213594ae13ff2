"""The `threshold` analysis: choose a score threshold, and estimate what its errors cost."""
