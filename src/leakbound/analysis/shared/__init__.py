"""The slicing, counting, intervals and targets that every analysis uses."""
