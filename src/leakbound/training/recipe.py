"""The options of a training run, and the figures that stand in for those left unset."""

import math

import msgspec

from leakbound.core.errors import is_whole, is_within, require

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_ENCODER_LAYERS = 4
MOST_SEEDS = 10

# By default a run reads about this many tokens, which takes a few minutes on one core.
_TOKEN_BUDGET = 420_000
_FEWEST_EPOCHS, _MOST_EPOCHS, _ADAPTING_EPOCHS = 2, 12, 1
# This rate suits 4 layers of width 384. A larger network needs a smaller one.
_RATE, _RATE_SIZE, _HIGHEST_RATE = 4e-4, 4 * 384, 3e-3
_TAGGER_RATE_SHARE = 0.375


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """What the user asked for. None leaves the choice to the data and the base."""

    base: str | None = None
    revision: str | None = None
    layers: int | None = None
    window: int | None = None
    epochs: float | None = None
    learning_rate: float | None = None
    seed: int = 0
    seeds: int = 1
    locale: tuple[str, ...] = ()
    device: str | None = None
    threads: int | None = None

    def check(self) -> None:
        counts = {"layers": self.layers, "window": self.window, "threads": self.threads}
        rules = {
            f"--{name} must be a whole number above 0": one is None or (is_whole(one) and one > 0)
            for name, one in counts.items()
        }
        rules |= {
            f"--seeds must be how many models to train, from 1 to {MOST_SEEDS}": (
                is_whole(self.seeds) and 1 <= self.seeds <= MOST_SEEDS
            ),
            "--seed must be a whole number from 0 to 2,000,000,000": (
                is_whole(self.seed) and 0 <= self.seed <= 2e9
            ),
            "--epochs must be above 0 and at most 1,000": (
                self.epochs is None or is_within(self.epochs, 1e-6, 1000)
            ),
            "--learning-rate must be above 0 and at most 1": (
                self.learning_rate is None or is_within(self.learning_rate, 1e-12, 1)
            ),
        }
        require(rules)


def default_epochs(tokens_an_epoch: int, *, adapting: bool) -> float:
    """Passes over the data. Synthetic insertions are seen once, so that none is memorised."""
    if adapting:
        return _ADAPTING_EPOCHS
    epochs = math.floor(10 * _TOKEN_BUDGET / tokens_an_epoch) / 10
    return min(max(epochs, _FEWEST_EPOCHS), _MOST_EPOCHS)


def default_rate(layers: int, width: int, *, from_tagger: bool) -> float:
    rate = _RATE * _RATE_SIZE / (layers * width) * (_TAGGER_RATE_SHARE if from_tagger else 1)
    return float(f"{min(max(rate, 1e-5), _HIGHEST_RATE):.2g}")
