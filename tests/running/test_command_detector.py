import json
import shlex
import sys
from contextlib import closing

import pytest
from support import CANARY

import leakbound
from leakbound import DetectorError, InputError, Span
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.registry import load_detector

PROGRAM = """
import json, sys, time
for line in sys.stdin:
    request = json.loads(line)
    text = request["text"]
    print(text, file=sys.stderr)
    answer = {"id": request["id"], "spans": [[len(text) - 1, len(text), sys.argv[1]]]}
    if "die" in text: sys.exit(3)
    if "hang" in text: time.sleep(600)
    if "log" in text: print(text)
    if "twice" in text: print(json.dumps(answer))
    if "refuse" in text: answer.update(error=text, spans=[])
    print(json.dumps(answer))
"""


@pytest.fixture
def command(tmp_path):
    script = tmp_path / "my detector.py"
    script.write_text(PROGRAM)
    return "command:" + shlex.join([sys.executable, "-S", str(script)])


def test_a_program_gets_any_text_intact_and_its_arguments_without_a_shell(command):
    texts = ["😀 a\nb\u2028c", "x" * 300_000]
    detection = leakbound.detect(texts, f"{command} '$HOME; *'")
    assert [one.spans for one in detection] == [
        [Span(len(t) - 1, len(t), "$HOME; *")] for t in texts
    ]


def test_a_misbehaving_program_never_shifts_answers_between_documents(command, capfd):
    moods = ["fine", "die", "fine", "hang", "log", "fine", "refuse", "twice", "stale", "fine"]
    texts = [f"{mood} {CANARY}" + "." * number for number, mood in enumerate(moods)]
    with pytest.raises(DetectorError) as caught:
        leakbound.detect(texts, f"{command} X", timeout=2)
    detection = caught.value.detection
    assert list(detection.failures) == ["1", "3", "4", "6", "8"]
    assert detection.failures["1"] == "exited with status 3 without answering"
    assert all(one.spans[0].end == len(texts[int(one.id)]) for one in detection)
    assert CANARY not in str(caught.value) + "".join(capfd.readouterr())


def test_identity_follows_the_script_and_keeps_no_argument_or_path(command, tmp_path):
    before = leakbound.detect(["a"], f"{command} {CANARY}").identity
    (tmp_path / "my detector.py").write_text(PROGRAM + "# edited\n")
    after = leakbound.detect(["a"], f"{command} other").identity
    assert before["artifact_sha256"] != after["artifact_sha256"]
    assert before["state_sha256"] != after["state_sha256"]
    assert CANARY not in json.dumps(before)
    assert str(tmp_path) not in json.dumps(before)


@pytest.mark.parametrize(
    ("spec", "message"),
    [("command:", "empty"), ("command:a 'b", "not closed"), ("command:./absent", "no program")],
)
def test_a_command_that_cannot_run_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        leakbound.detect(["a"], spec)


STARTS = """
import json, sys, time
print("start", file=open(sys.argv[1], "a"))
for line in {lines}:
    request = json.loads(line)
    time.sleep({seconds} * (request["id"] == "1"))
    print(json.dumps({{"id": request["id"], "spans": [[0, len(request["text"]), "X"]]}}))
"""


@pytest.mark.parametrize(
    ("lines", "seconds", "starts"),
    [("sys.stdin.readlines()", 0, 4), ("sys.stdin", 2.5, 2), ("time.sleep(1) or sys.stdin", 0, 1)],
    ids=["reads everything first", "slow to answer", "slow to load"],
)
def test_only_a_program_that_waits_for_the_end_is_started_for_each_text(
    lines, seconds, starts, tmp_path, monkeypatch
):
    monkeypatch.setattr("leakbound.detectors.kinds.command._SILENCE_SECONDS", (0.5, 0.5))
    script, log = tmp_path / "program.py", tmp_path / "starts"
    script.write_text(STARTS.format(lines=lines, seconds=seconds))
    spec = "command:" + shlex.join([sys.executable, "-S", str(script), str(log)])
    with closing(load_detector(spec, DetectorOptions())) as detector:
        found = detector.find(["a", "bb", "ccc", "dddd"])
    assert [one.spans[0].end for one in found] == [1, 2, 3, 4]
    assert len(log.read_text().split()) == starts


def test_a_program_may_answer_once_and_exit_but_not_exit_without_answering(tmp_path):
    script = tmp_path / "once.py"
    script.write_text(
        "import json\nrequest = json.loads(input())\nif request['text'] != 'mute':\n"
        "    print(json.dumps({'id': request['id'], 'spans': [[0, len(request['text']), 'X']]}))"
    )
    spec = "command:" + shlex.join([sys.executable, "-S", str(script)])
    with pytest.raises(DetectorError) as caught:
        leakbound.detect(["a", "bb", "mute", "ccc"], spec)
    assert [one.spans[0].end for one in caught.value.detection] == [1, 2, 3]
    assert caught.value.detection.failures == {"2": "exited with status 0 without answering"}
