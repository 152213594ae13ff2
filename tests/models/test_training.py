"""`train` on a tiny encoder: it learns, is repeatable, resumes, and does not flatter itself."""

import json
import random
import string

import huggingface_hub
import pytest
from support import CANARY, ROOT, run, write_jsonl
from tiny_models import build_encoder, sentencepiece_tokenizer

import leakbound
from leakbound import InputError
from leakbound.detectors.running.record import read_record
from leakbound.training import loop, vocabulary

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAMES = ["Ana", "Bruno", "Carla", "Dmitri", "Elif", "Farid"]
CITIES = ["Porto", "Oslo", "Kyoto"]
WORDS = ["we", "met", "and", "left", "after", "lunch", "the", "report", "is", "late", "again"]


def documents(seed, count, *, label_names=True):
    chance, records = random.Random(seed), []
    for number in range(count):
        words = chance.choices(WORDS, k=chance.randint(12, 30))
        values = {f"{chance.choice(NAMES)} Roe": "PERSON", chance.choice(CITIES): "LOCATION"}
        for value in values if number % 5 else ():
            words.insert(chance.randrange(len(words)), value)
        text = " ".join(words)
        spans = [
            {"start": text.index(value), "end": text.index(value) + len(value), "label": label}
            for value, label in values.items()
            if value in text and (label_names or label != "PERSON")
        ]
        records.append({"id": f"{seed}-{number}", "text": text, "spans": spans})
    return records


GOLD, TEST = documents(1, 120), documents(2, 60)
GOLD[0]["text"] += f" {CANARY}"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    pieces = [*(f"▁{word}" for word in [*NAMES, *CITIES, *WORDS, "Roe"]), *string.printable[:94]]
    return build_encoder(tmp_path_factory.mktemp("encoder"), pieces)


@pytest.fixture(scope="module")
def trained(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    gold, test = write_jsonl(folder / "gold.jsonl", GOLD), write_jsonl(folder / "test.jsonl", TEST)
    options = "--seeds 2 --epochs 3 --window 24 --filter bare-number-address --match exact"
    done = run(
        "train", gold, "-o", folder / "model", "--base", encoder, "--test", test, *options.split()
    )
    assert done.status == 0, done.err
    return folder / "model", done


def nothing(text):
    return []


def quick(gold, folder, **options):
    return leakbound.train(gold, output=folder, progress=False, **{"baseline": nothing} | options)


def test_it_learns_and_each_form_carries_its_settings(trained, load):
    model, done = trained
    for spec in (f"hf:{model}/fp32", f"onnx:{model}/onnx", f"onnx:{model}/int8"):
        detector = load(spec)
        assert leakbound.evaluate(TEST, detector=detector, match="exact").overall["f1"].value > 0.95
        stated = {
            "decoder": "viterbi",
            "window": 24,
            "tagged_unit": "token",
            "word_mark": "ignored",
        }
        assert stated.items() <= detector.identity().items()
    assert "the new model is better than patterns" in done.out
    assert " left" in done.err


def test_the_seed_is_chosen_by_validation_and_every_pair_is_compared(trained):
    result = leakbound.load(trained[0] / "training.json")
    losses = {one.seed: one.validation_loss for one in result.seeds}
    assert len(set(losses.values())) == 2
    assert result.released_seed == min(losses, key=losses.get)
    pairs = {(one.baseline, one.candidate) for one in result.trials[0].comparison.contrasts}
    released = f"seed {result.released_seed}"
    assert {("patterns", "seed 0"), ("patterns", "seed 1"), (released, "int8")} <= pairs
    assert ("int8", "int8+filter") in pairs


def test_a_fresh_result_has_every_key_of_the_stored_sample(trained):
    sample = json.loads((ROOT / "tests/contract/v1/training.json").read_text("utf-8"))
    fresh = json.loads((trained[0] / "training.json").read_text("utf-8"))
    for part in (
        lambda x: x,
        lambda x: x["recipe"],
        lambda x: x["seeds"][0],
        lambda x: x["trials"][0],
    ):
        assert part(sample).keys() <= part(fresh).keys()


def test_the_card_is_in_the_hub_s_format_and_nothing_holds_text_or_paths(trained):
    model, done = trained
    card = huggingface_hub.ModelCard.load(model / "README.md")
    assert card.data.pipeline_tag == "token-classification"
    assert "masked_recall" in {one.metric_type for one in card.data.eval_results}
    assert "memorise its training text" in card.text
    assert leakbound.load(model / "training.json").data[0].sha256 in card.text
    written = b"".join(path.read_bytes() for path in model.rglob("*") if path.is_file())
    assert CANARY.encode() not in written + (done.out + done.err).encode()
    assert str(model.parent.parent).encode() not in written
    assert not model.with_name("model.unfinished").exists()


def test_a_test_on_the_training_set_is_doubted_even_from_saved_predictions(trained, load, tmp_path):
    detector = load(f"onnx:{trained[0]}/int8")
    seen = write_jsonl(tmp_path / "seen.jsonl", GOLD)
    leakbound.detect(seen, detector, output=tmp_path / "found.jsonl")
    floor = {"floor": {"masked_recall": 0.5}}
    doubted = leakbound.evaluate(
        seen, tmp_path / "found.jsonl", filter="bare-number-address", **floor
    )
    assert doubted.verdict == "insufficient"
    assert [doubt.code for doubt in doubted.doubts] == ["trained-on-test"]
    audited = leakbound.audit(seen, tmp_path / "found.jsonl")
    assert (audited.checks["leakage"].status, audited.doubts) == ("not_met", doubted.doubts)
    leakbound.detect([*GOLD, *TEST], detector, output=tmp_path / "all.jsonl")
    record = read_record(tmp_path / "all.jsonl")
    assert record.count_trained_on((one["id"], one["text"]) for one in TEST) == 0
    assert leakbound.evaluate(TEST, detector=detector, **floor).verdict == "pass"


def test_a_stopped_run_resumes_and_ends_with_the_same_weights(
    trained, encoder, tmp_path, monkeypatch
):
    released = leakbound.load(trained[0] / "training.json")
    options = {"base": encoder, "epochs": 3, "window": 24, "seeds": 2}
    steps, step = [], loop.Loop._step

    def stopping(self, number):
        steps.append(number)
        if len(steps) == released.seeds[0].steps + 30:
            raise KeyboardInterrupt
        return step(self, number)

    monkeypatch.setattr(loop.Loop, "_step", stopping)
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        quick(GOLD, tmp_path / "model", **options)
    assert not (tmp_path / "model").exists()
    with pytest.raises(InputError, match="unfinished run with other data or options"):
        quick(GOLD[1:], tmp_path / "model", **options)
    resumed = quick(GOLD, tmp_path / "model", **options)
    assert steps.count(0) == 2
    assert [one.curve for one in resumed.seeds] == [one.curve for one in released.seeds]
    weights = [(one / "int8/model.onnx").read_bytes() for one in (tmp_path / "model", trained[0])]
    assert weights[0] == weights[1]


def test_text_that_nobody_read_does_not_teach_it_to_miss(encoder, tmp_path):
    partly_read = documents(3, 240, label_names=False)
    for record in partly_read:
        if (end := record["text"].find(" Roe")) >= 0:
            record["unread"] = [[record["text"].rfind(" ", 0, end) + 1, end + 4]]
    result = quick([*GOLD[:60], *partly_read], tmp_path / "m", base=encoder, epochs=3, test=TEST)
    assert (
        result.trials[0].comparison.contrasts[0].labels["PERSON"]["recall"].candidate.value > 0.95
    )


def test_a_review_s_folder_is_gold(encoder, tmp_path):
    corpus = write_jsonl(tmp_path / "texts.jsonl", [one | {"spans": []} for one in GOLD])
    truth = {one["id"]: [leakbound.Span(**span) for span in one["spans"]] for one in GOLD}
    with leakbound.review(corpus, GOLD, output=tmp_path / "review", seed=0) as review:
        for _ in range(40):
            passage = review.next(reviewer="model")
            for span in review.answer(passage, truth[passage.document], reviewer="model"):
                review.confirm(passage, span, True, reviewer="model")
    result = quick(tmp_path / "review", tmp_path / "m", base=encoder, epochs=1, cluster="document")
    assert (result.data[0].documents, result.data[0].validation_documents) == (40, 4)
    assert "Give --test for a real test" in " ".join(repr(result).split()).replace(
        "`test`", "--test"
    )


@pytest.mark.parametrize(
    ("replay", "tags"),
    [
        (None, ["O", *(f"{role}-{label}" for label in ("LOCATION", "PERSON") for role in "BIES")]),
        ([one["text"] for one in TEST], ["O", "B-PER", "I-PER", "B-LOCATION", "I-LOCATION"]),
    ],
)
def test_a_tagger_keeps_its_own_tags_only_with_replay(tiny_bio_tagger, tmp_path, replay, tags):
    quick(GOLD, tmp_path / "m", base=tiny_bio_tagger, replay=replay, epochs=0.1)
    config = json.loads((tmp_path / "m/int8/config.json").read_text())
    assert [config["id2label"][str(at)] for at in range(len(tags))] == tags


def test_adapting_keeps_the_base_and_says_when_it_is_no_better(trained, load, tmp_path):
    model = trained[0]
    passages, replay = ([one["text"] for one in documents(seed, 30)] for seed in (4, 5))
    options = {"base": model, "into": passages, "replay": replay, "baseline": None}
    for overlapping in ([{"text": replay[1], "spans": []}, *TEST], GOLD[1:3]):
        with pytest.raises(InputError, match="overlaps what the model is trained on"):
            quick(None, tmp_path / "adapted", test=overlapping, **options)
    result = quick(None, tmp_path / "adapted", test=TEST, **options)
    for file, key in (("config.json", "id2label"), ("tokenizer.json", "model")):
        old, new = (
            json.loads((one / "fp32" / file).read_text()) for one in (model, tmp_path / "adapted")
        )
        assert old[key] == new[key]
    assert "is not better than the base" in repr(result)
    # The passages name people without labels, and those names must still be found.
    assert result.trials[0].comparison.contrasts[0].overall["recall"].candidate.value > 0.95
    inserted = leakbound.synth(60, into=[" ".join(WORDS)], locale="en", seed=9)
    old, new = (
        leakbound.evaluate(inserted, detector=load(f"onnx:{one}/int8"), only="PERSON").overall[
            "recall"
        ]
        for one in (model, tmp_path / "adapted")
    )
    assert new.value > old.value + 0.2


@pytest.mark.parametrize(
    ("gold", "options", "message"),
    [
        (GOLD[:5], {}, "5 documents, which is too few"),
        (GOLD[:11], {}, "16 labelled spans, which is too few"),
        (GOLD, {"base": "./no/such/folder"}, "is not a folder"),
        (GOLD, {"test": [TEST, GOLD[3:5]]}, "overlaps what the model is trained on, in 2 of 2"),
        (GOLD, {"test": TEST, "only": "PERSNO"}, "unknown gold label"),
        (GOLD, {"window": 500}, "cannot read a window of 500"),
        (GOLD, {"layers": 2}, "the base has 1 layer"),
        (GOLD, {"seeds": 0}, "how many models to train"),
        (None, {}, "nothing to learn from"),
        (None, {"into": [one["text"] for one in TEST]}, "is not a trained tagger"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(encoder, tmp_path, gold, options, message):
    with pytest.raises(InputError, match=message):
        quick(gold, tmp_path / "model", **{"base": encoder} | options)
    assert not list(tmp_path.iterdir())


def test_a_model_is_never_overwritten(trained, encoder):
    with pytest.raises(InputError, match="exists already"):
        quick(GOLD, trained[0], base=encoder, restart=True)


def test_a_rare_label_is_named_before_the_base_is_even_opened(tmp_path):
    rare = {"id": "rare", "text": "a nurse", "spans": [{"start": 2, "end": 7, "label": "JOB"}]}
    with pytest.warns(UserWarning, match=r"JOB \(1\)"), pytest.raises(InputError):
        quick([*GOLD, rare], tmp_path / "model", base="./absent")


def test_pruning_keeps_every_character_and_how_the_training_text_is_split(monkeypatch):
    monkeypatch.setattr(vocabulary, "_WORTH_PRUNING", 0)
    monkeypatch.setattr(vocabulary, "_COMMON_PIECES", 2)
    tokenizer = sentencepiece_tokenizer(
        ["▁the", "▁мир", "▁Roe", "▁late", *"мир张"]
    ).backend_tokenizer
    smaller, old_ids = vocabulary.pruned(tokenizer, ["Roe"])
    assert smaller.encode("the Roe мир 张").tokens[1:-1] == ["▁the", "▁Roe", *"▁мир▁张"]
    assert [old_ids[at] for at in smaller.encode("Roe").ids] == tokenizer.encode("Roe").ids
    assert smaller.token_to_id("▁late") is None
