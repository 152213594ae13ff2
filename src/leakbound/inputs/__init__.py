"""Load what the user gave, and the options for it, as a Corpus and Predictions."""
