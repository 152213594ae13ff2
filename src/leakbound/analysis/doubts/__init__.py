"""Find the doubts about a result's evidence, and withhold its passes while one stands."""
