"""The `audit` analysis: checks of whether a test set can be trusted."""
