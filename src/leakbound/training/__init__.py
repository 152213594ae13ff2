"""Train a small token classifier, export it, and compare it with what came before."""
