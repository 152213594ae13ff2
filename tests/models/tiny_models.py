"""Models small enough to train in a test. They know one thing: the name in `NAME`."""

import random

import tokenizers
import torch
import transformers

NAME = "Maria Lopez"
FILLER = "The committee approved the development programme without further discussion. "
_WORDS = [*FILLER.replace(".", " .").split(), "We", "met", "and", "left"]
_VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "person", *NAME.split(), *_WORDS]
_SIZES = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
    "max_position_embeddings": 128,
}


def _tokenizer():
    vocabulary = {word: at for at, word in enumerate(dict.fromkeys(_VOCABULARY))}
    return transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False, model_max_length=128)


def _batches(steps, longest):
    """Sentences of words, each with the position of its name."""
    chance = random.Random(0)
    for _ in range(steps):
        length = chance.randint(2, longest)
        batch = []
        for _ in range(8):
            words = chance.choices([*_WORDS, "unknown"], k=length)
            at = chance.randint(0, length)
            batch.append(([*words[:at], *NAME.split(), *words[at:]], at))
        yield batch


def _train(model, losses):
    optimiser = torch.optim.Adam(model.parameters(), lr=0.005)
    model.train()
    for loss in losses:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    model.eval()


def build_tagger(folder, roles):
    """A BERT whose tags have these roles, BI or BIES."""
    torch.manual_seed(0)
    tokenizer = _tokenizer()
    tags = dict(enumerate(["O", *(f"{role}-PER" for role in roles)]))
    config = transformers.BertConfig(vocab_size=len(tokenizer), id2label=tags, **_SIZES)
    model = transformers.BertForTokenClassification(config)

    def loss(batch):
        inputs = tokenizer([words for words, _ in batch], is_split_into_words=True)
        ids = torch.tensor(inputs["input_ids"])
        labels = torch.zeros_like(ids)
        for row, (_, at) in enumerate(batch):
            labels[row, at + 1 : at + 3] = torch.tensor([1, 3 if "E" in roles else 2])
        return model(input_ids=ids, labels=labels).loss

    _train(model, map(loss, _batches(150, 120)))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def build_gliner(folder):
    """A GLiNER that reads at most 40 words."""
    import gliner

    torch.manual_seed(0)
    encoder = folder / "encoder"
    tokenizer = _tokenizer()
    tokenizer.save_pretrained(encoder)
    config = transformers.BertConfig(vocab_size=len(tokenizer), **_SIZES)
    transformers.BertModel(config).save_pretrained(encoder)
    settings = {"hidden_size": 32, "max_width": 3, "max_len": 40, "dropout": 0.0}
    model = gliner.GLiNER.from_config(gliner.GLiNERConfig(model_name=str(encoder), **settings))
    collate = model.data_collator_class(
        model.config, data_processor=model.data_processor, prepare_labels=True
    )

    def loss(batch):
        rows = [{"tokenized_text": words, "ner": [[at, at + 1, "person"]]} for words, at in batch]
        return model(**collate(rows)).loss

    _train(model, map(loss, _batches(150, 38)))
    model.save_pretrained(folder / "model")
    return folder / "model"


def sentencepiece_tokenizer(pieces):
    """Like XLM-R's: a word that is no piece begins with a bare `▁`."""
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    vocabulary = [(piece, -1.0) for piece in dict.fromkeys([*special, "▁", *pieces])]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(vocabulary, unk_id=3))
    steps = tokenizers.pre_tokenizers
    tokenizer.pre_tokenizer = steps.Sequence([steps.WhitespaceSplit(), steps.Metaspace()])
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    names = dict(zip(("bos_token", "pad_token", "eos_token", "unk_token"), special, strict=True))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names)


def build_encoder(folder, pieces):
    """An untrained BERT without a head, for `train` to start from."""
    torch.manual_seed(0)
    tokenizer = sentencepiece_tokenizer(pieces)
    config = transformers.BertConfig(vocab_size=len(tokenizer), pad_token_id=1, **_SIZES)
    transformers.BertModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def build_lookup_tagger(folder, tokenizer, scores, *, privacy_filter=False):
    """A tagger that ignores context. `scores` maps a token to its scores for O, B, I, E and S."""
    tags = dict(enumerate(["O", "B-PER", "I-PER", "E-PER", "S-PER"][: len(scores[None])]))
    sizes = _SIZES | {"vocab_size": len(tokenizer), "id2label": tags, "pad_token_id": 1}
    if privacy_filter:
        sizes |= {"num_local_experts": 2, "num_experts_per_tok": 1, "head_dim": 8}
        sizes |= {"max_position_embeddings": 131072, "eos_token_id": 2}
        config = transformers.OpenAIPrivacyFilterConfig(**sizes)
    else:
        config = transformers.BertConfig(**sizes)
    model = transformers.AutoModelForTokenClassification.from_config(config)
    *_, head = (one for one in model.modules() if isinstance(one, torch.nn.Linear))
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.fill_(float("norm.weight" in name.lower()))
        # Each kind of token gets an axis of its own, which normalising stretches to length 4.
        for axis, (token, row) in enumerate(scores.items()):
            ids = slice(None) if token is None else tokenizer.convert_tokens_to_ids(token)
            vector = torch.zeros(32)
            vector[2 * axis], vector[2 * axis + 1] = 1, -1
            model.get_input_embeddings().weight[ids] = vector
            head.weight[:, 2 * axis] = torch.tensor(row) / 4
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
