"""Make up a value to stand for a real one: always the same one, under a secret key."""

import hmac
import os
import string
import threading
from random import Random

import regex

from leakbound.core.errors import Fault, InputError
from leakbound.fixtures.values import fresh_value
from leakbound.labels.taxonomy import concept_of, lineage

KEY_VARIABLE = "LEAKBOUND_PSEUDONYM_KEY"
_TRIES = 20
_WORD = regex.compile(r"\p{L}{2,}|\p{N}{4,}")
_KANA, _HAN = regex.compile(r"[\p{Hiragana}\p{Katakana}]"), regex.compile(r"\p{Han}")
_READABLE = regex.compile(r"[\p{L}\p{N}\p{M}]")
# Concepts that the generator of synthetic documents knows by another name.
_GENERATORS = {
    "FIRST_NAME": "PERSON.first",
    "MIDDLE_NAME": "PERSON.first",
    "LAST_NAME": "PERSON.last",
    "GPE": "LOCATION",
    "ADDRESS": "STREET_ADDRESS",
}
_FAKER_LOCK = threading.Lock()  # each language has one Faker, which is seeded before each draw


class Pseudonyms:
    """Nothing is stored: a keyed hash of the value seeds the choice of its pseudonym."""

    def __init__(self, language: str | None) -> None:
        self._key, self._language = os.fsencode(os.environ.get(KEY_VARIABLE, "")), language
        if not self._key:
            cause = f"--style pseudonym needs a secret key in {KEY_VARIABLE}"
            remedy = (
                "Set it to a long random string, and keep it: the same key gives the same values."
            )
            raise InputError(Fault(cause, remedy))

    def of(self, label: str, value: str) -> str:
        """`value` is normalised, so that its spellings share one pseudonym."""
        rng = Random(hmac.digest(self._key, value.encode(errors="surrogatepass"), "sha256"))
        words = set(_WORD.findall(value))
        for _ in range(_TRIES):
            made_up = self._generated(label, value, rng) or _scrambled(value, rng)
            folded = made_up.casefold()
            if value not in folded and words.isdisjoint(_WORD.findall(folded)):
                return made_up
        return f"[{label}]"

    def _generated(self, label: str, value: str, rng: Random) -> str | None:
        by_script = "ja" if _KANA.search(value) else "zh" if _HAN.search(value) else "en"
        with _FAKER_LOCK:
            for concept in lineage(concept_of(label) or "PII"):
                name = _GENERATORS.get(concept, concept)
                if made_up := fresh_value(name, self._language or by_script, rng):
                    return made_up
        return None


def _scrambled(value: str, rng: Random) -> str:
    """For a label with no generator: random digits for digits, and capitals for letters."""

    def swap(found: regex.Match[str]) -> str:
        return rng.choice(string.digits if found[0].isdigit() else string.ascii_uppercase)

    return _READABLE.sub(swap, value)
