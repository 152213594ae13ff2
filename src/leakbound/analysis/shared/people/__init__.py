"""Count the people whom leaks expose, for `--person` and `person_recall`."""
