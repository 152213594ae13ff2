"""Fit an encoder's tokenizer to tagging: split it at likely span edges, and prune its pieces."""

import json
from collections.abc import Iterable
from typing import Any

import regex

from leakbound.detectors.adapting.extras import require

# SentencePiece pieces cross the edges of spans, as in `(Madrid).` or a name and its particle.
_ALONE = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\p{L}\p{N}\p{M}▁]"
_LATIN_PIECE = regex.compile(r"(?:▁|##)?[\p{Latin}\p{N}]+")
_ONE_CHARACTER = regex.compile(r"(?:▁|##)?.", regex.DOTALL)
_WORTH_PRUNING = 70_000  # pieces
_COMMON_PIECES = 42_000
# Special tokens below this id keep their ids, which a model's configuration may name.
_LOW_IDS = 1_000


def split_at_span_edges(tokenizer: Any) -> None:
    """Make a SentencePiece tokenizer give punctuation, Han and kana a token each."""
    tokenizers = require("tokenizers", "train")
    if isinstance(tokenizer.model, tokenizers.models.Unigram):
        steps = tokenizers.pre_tokenizers
        alone = steps.Split(tokenizers.Regex(_ALONE), "isolated")
        tokenizer.pre_tokenizer = steps.Sequence(
            [steps.WhitespaceSplit(), steps.Metaspace(), alone]
        )


def pruned(tokenizer: Any, texts: Iterable[str]) -> tuple[Any, list[int] | None]:
    """Return a smaller tokenizer and the old ids of its pieces, or the same one and None.

    It keeps every single character, so any text can still be read, and every piece of `texts`,
    so they are split as before. Of the rest it keeps the commonest, in Latin letters or in the
    letters of `texts`.
    """
    rules = json.loads(tokenizer.to_str())
    model, added = rules["model"], rules["added_tokens"]
    if model["type"] not in ("Unigram", "WordPiece") or len(model["vocab"]) < _WORTH_PRUNING:
        return tokenizer, None
    pieces = [tokenizer.id_to_token(at) for at in range(len(model["vocab"]))]
    kept: set[int] = set()
    for text in texts:
        kept.update(tokenizer.encode(text, add_special_tokens=False).ids)
    letters = set("▁#").union(*(pieces[at] for at in kept if at < len(pieces)))
    kept.update(at for at, piece in enumerate(pieces) if _ONE_CHARACTER.fullmatch(piece))
    kept.update(_common_pieces(model, pieces, letters))
    special = [one["id"] for one in added]
    kept.update(special, range(max((at for at in special if at < _LOW_IDS), default=-1) + 1))
    old_ids = sorted(kept)
    new_id = {old: new for new, old in enumerate(old_ids)}
    if any(new_id.get(at) != at for at in [*tokenizer.encode("").ids, model.get("unk_id") or 0]):
        return tokenizer, None
    in_model = [old for old in old_ids if old < len(pieces)]
    if model["type"] == "Unigram":
        model["vocab"] = [model["vocab"][old] for old in in_model]
    else:
        model["vocab"] = {pieces[old]: new_id[old] for old in in_model}
    for one in added:
        one["id"] = new_id[one["id"]]
    return require("tokenizers", "train").Tokenizer.from_str(json.dumps(rules)), old_ids


def _common_pieces(model: dict[str, Any], pieces: list[str], letters: set[str]) -> list[int]:
    order: Iterable[int] = range(len(pieces))  # WordPiece lists its commonest pieces first
    if model["type"] == "Unigram":
        is_split = regex.compile(_ALONE).search
        order = (at for at in order if not is_split(pieces[at]))
        order = sorted(order, key=lambda at: -model["vocab"][at][1])
    useful = [
        at for at in order if _LATIN_PIECE.fullmatch(pieces[at]) or letters.issuperset(pieces[at])
    ]
    return useful[:_COMMON_PIECES]
