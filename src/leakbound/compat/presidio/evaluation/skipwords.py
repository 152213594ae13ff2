"""The default skip words, which Presidio Evaluator leaves out when it scores."""

import string

from leakbound.core.errors import Fault, InputError
from leakbound.detectors.adapting.extras import require

_ADDRESSES = "address apt box city corner country de p.o. po rue st st. state street suite unit zip"
_TIMES = "afternoon ago day days evening month months morning night noon week weekend weeks"
_AGES = "age old y/o year years"
_TITLES = "inc inc. ltd miss mr. mrs."
_LONGEST_RUNS = {"\n": 4, "\t": 4, ">": 6}


def get_skip_words() -> list[str]:
    """Return spaCy's English stop words, punctuation, white space, and words found near PII."""
    try:
        stop_words = require("spacy.lang.en.stop_words", "compat,spacy").STOP_WORDS
    except InputError as error:
        cause = "the default skip words are spaCy's stop words, and spaCy cannot be imported"
        remedy = f"Pass skip_words=[] or a list of your own. Or: {error.faults[0].remedy}"
        raise InputError(Fault(cause, remedy)) from None
    repeats = [mark * times for mark, most in _LONGEST_RUNS.items() for times in range(most + 1)]
    around_pii = " ".join((_ADDRESSES, _TIMES, _AGES, _TITLES)).split()
    return sorted({*stop_words, *string.punctuation, *string.whitespace, *repeats, *around_pii})
