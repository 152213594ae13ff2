"""Code that the analyses share: slicing, counting, confidence intervals and targets."""
