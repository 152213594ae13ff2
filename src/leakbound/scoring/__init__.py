"""Match predictions to gold spans, and count the hits and misses of each document."""
