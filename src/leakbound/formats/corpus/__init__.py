"""Turn the records of any format into a checked corpus, predictions or documents."""
