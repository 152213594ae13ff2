"""Load detectors, which find spans of PII in a text, and run them over a corpus."""
