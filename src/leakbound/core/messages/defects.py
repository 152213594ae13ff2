"""Describe an unexpected error without its message, which may quote the corpus."""

from pathlib import Path


def defect_report(error: Exception) -> str:
    import traceback

    frames = traceback.extract_tb(error.__traceback__)[-6:]
    places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return (
        f"leakbound broke with {type(error).__name__} at {places}.\n"
        "Please report this line; it holds nothing from your data."
    )
