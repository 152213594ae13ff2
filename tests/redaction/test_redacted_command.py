import json
import subprocess
import sys

import pytest
from support import CANARY, write_jsonl

import leakbound

GOLD = [
    {"id": "a", "text": f"Ana Roe paid {CANARY}.", "spans": [[0, 7, "PERSON"]]},
    {"id": "b", "text": "Card 4111111111111111 failed.", "spans": [[5, 21, "CREDIT_CARD"]]},
    {"id": "c", "text": "担当は山田太郎です。", "spans": [[3, 7, "PERSON"]]},
]
REDACTED = [
    {"id": "c", "text": "担当は山田太郎です。"},
    {"id": "a", "text": f"<PERSON> paid {CANARY}."},
    {"id": "b", "text": "Card ************1112 failed."},
]


def command(tmp_path, records, *flags):
    files = [write_jsonl(tmp_path / n, r) for n, r in (("gold.jsonl", GOLD), ("r.jsonl", records))]
    arguments = [sys.executable, "-m", "leakbound", "evaluate", *files, *flags]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert CANARY not in done.stdout + done.stderr
    return done


def test_masked_texts_give_the_label_free_metrics(tmp_path):
    records = [*REDACTED[:2], {"id": "b", "text": "Card [CARD] failed."}]
    result = json.loads(command(tmp_path, records, "--redacted", "--json").stdout)
    assert (result["overall"]["masked_recall"]["hits"], result["documents"]) == (2, 3)
    assert result["overall"]["over_masking"]["hits"] == 0
    assert result["labels"]["PERSON"]["recall"]["hits"] == 1
    assert "redacted=true" in result["signature"]


def test_a_partial_mask_is_noticed_but_still_a_leak():
    gold = [{"text": "Card 4556737586891234 ok", "spans": [[5, 21, "CARD"]]}]
    overall = leakbound.evaluate(gold, ["Card ****1234 ok"], redacted=True).overall
    assert (overall.recall.hits, overall.masked_recall.hits) == (1, 0)
    assert (overall.grapheme_recall.hits, overall.grapheme_recall.total) == (12, 16)


def test_forgetting_the_flag_is_answered_with_its_name(tmp_path):
    done = command(tmp_path, REDACTED)
    assert done.returncode == 2
    assert "--redacted" in done.stderr


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([*REDACTED[:2], {"id": "b"}], 'r.jsonl:3: document "b" has no "text"'),
        ([*REDACTED, {"id": "z", "text": ""}], 'r.jsonl:4: the gold has no document "z"'),
        ([*REDACTED, REDACTED[0]], 'r.jsonl:4: the id "c" was used before'),
        (REDACTED[:2], "there is no record for 1 gold document"),
    ],
)
def test_records_that_do_not_pair_are_refused(tmp_path, records, message):
    with pytest.raises(leakbound.InputError, match=message) as error:
        leakbound.evaluate(GOLD, write_jsonl(tmp_path / "r.jsonl", records), redacted=True)
    assert len(error.value.faults) == 1


def test_a_missing_text_is_never_taken_for_a_fully_masked_one():
    result = leakbound.evaluate(GOLD, REDACTED[:1], redacted=True, missing="empty")
    assert result.overall.masked_recall.hits == 0


def test_an_error_message_in_place_of_a_text_earns_a_notice():
    gold = [{"text": "Ana Roe asked for the invoice to be sent again", "spans": [[0, 7, "PER"]]}]
    gold[0]["text"] += " before the end of the month"
    result = leakbound.evaluate(gold, ["503 Service Unavailable"], redacted=True)
    assert any("Next to nothing is left of 1 document" in notice for notice in result.notices)
