"""The `probe` analysis: test a detector's robustness on perturbed copies of the documents."""
