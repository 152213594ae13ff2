"""The `compare` analysis: paired comparison of detectors on the same documents."""
