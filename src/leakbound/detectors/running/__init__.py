"""Run a detector over a corpus: batching, resuming, filtering and recording the run."""
