"""Whole reviews in a real browser: to a verdict, through a kill, and by two people."""

import signal
from importlib.resources import files

from served_reviews import served
from support import document, run, write_jsonl

import leakbound

FLOOR = "--floor", "masked_recall=0.9"


def notes(folder, number=40):
    """Each note leaks Ana Roe, and has its address masked."""
    texts = [f"Ana Roe wrote from a{n:02}@example.com today." for n in range(number)]
    corpus = [document(str(n), text) for n, text in enumerate(texts)]
    found = [document(str(n), None, (19, 34, "EMAIL_ADDRESS")) for n in range(number)]
    paths = write_jsonl(folder / "notes.jsonl", corpus), write_jsonl(folder / "found.jsonl", found)
    return *paths, "--label-list", "PERSON,EMAIL_ADDRESS", "-o", folder / "review"


def mark_name(reviewer):
    reviewer.press("Home", "Shift+ArrowRight", "Space")


def answer(reviewer):
    reviewer.press("Enter")
    while reviewer.step == "question":
        reviewer.press("y")


def test_the_demo_is_reviewed_to_its_verdict_by_keys_alone(visit, tmp_path):
    gold = {one.id: one for one in leakbound.read(files("leakbound.fixtures") / "data/demo.jsonl")}
    with served(cwd=tmp_path) as server:
        reviewer, answered, marked = visit(server), 0, 0
        assert "There are checks" in reviewer.read("welcome")
        reviewer.start()
        while reviewer.verdict == "insufficient" and answered < 30:
            passage = reviewer.passage
            for span in gold[passage["document"]].spans:
                if span.label == "PERSON" and passage["start"] <= span.start < passage["end"]:
                    reviewer.select(span.start, span.end)
                    reviewer.press("1")
                    marked += 1
            answer(reviewer)
            answered += 1
        assert reviewer.read("verdict-word") == "The verdict is settled: fail."
        assert reviewer.read("leaks") == f"PERSON {marked}"
        with reviewer.page.context.expect_page() as report:
            reviewer.page.get_by_role("link", name="Open the report").press("Enter")
        assert "fail" in report.value.text_content(".verdict")
        assert server.stop() == 1
    assert "fail: masked_recall >= 0.9" in server.printed
    stored = run("review", tmp_path / "leakbound-demo-review-en", "--json")
    recall = stored.json["overall"]["masked_recall"]
    assert (stored.status, recall["total"] - recall["hits"]) == (1, marked)


def test_a_confirmed_answer_survives_a_kill_and_the_same_command_resumes(visit, tmp_path):
    arguments = notes(tmp_path)
    with served(*arguments) as server:
        reviewer = visit(server).start("Ana")
        for _ in range(3):
            mark_name(reviewer)
            answer(reviewer)
        due = reviewer.read("text")
        server.stop(signal.SIGKILL)
    reviewer.press("Enter")
    assert "does not answer" in reviewer.read("problem")
    assert reviewer.read("heading") == "Passage 4"
    reviewer.complaints.clear()  # the refused connection
    with served(*arguments) as server:
        assert "Resuming after 3 of 40 passages" in server.printed
        reviewer = visit(server)
        reviewer.click("Continue as Ana")
        assert (reviewer.read("text"), reviewer.read("leaks")) == (due, "PERSON 3")
        reviewer.press("b")
        assert "[marked as PERSON: Ana Roe]" in reviewer.read("transcript")


def test_two_reviewers_get_different_passages_and_are_measured_apart(visit, tmp_path):
    with served(*notes(tmp_path), *FLOOR) as server:
        careful, careless = visit(server).start(), visit(server).start()
        assert (careful.read("reviewer"), careless.read("reviewer")) == ("Reviewer 1", "Reviewer 2")
        seen, plants = [], {careful: 0, careless: 0}
        while not all(plants.values()):
            for reviewer in plants:
                seen.append(reviewer.passage["document"])
                is_planted = not reviewer.passage["masks"]
                plants[reviewer] += is_planted
                if reviewer is careful and is_planted:
                    reviewer.press("End", "ArrowLeft", "Space")
            answer(careless)
            answer(careful)
        assert len(seen) == len(set(seen))
        assert careful.read("checks") == f"you caught {plants[careful]} of {plants[careful]}"
        assert careless.read("checks") == f"you caught 0 of {plants[careless]}"
        assert careful.read("count") == f"{len(seen)} of 40 passages, {len(seen) // 2} by you"


def test_a_question_has_no_default_key_and_outlasts_a_reload(visit, tmp_path):
    second = [document(str(n), None, (0, 7, "PERSON")) for n in range(40)]
    suggest = write_jsonl(tmp_path / "second.jsonl", second)
    with served(*notes(tmp_path), "--suggest", suggest) as server:
        reviewer = visit(server).start()
        reviewer.press("Enter")
        reviewer.press("Enter", "Space", "1")
        assert (reviewer.step, reviewer.read("asked")) == ("question", "Is Ana Roe PII?")
        assert reviewer.read("count").startswith("0 of"), "progress would tell what was planted"
        reviewer.page.reload()
        reviewer.settle()
        assert reviewer.read("spoken") == "Is Ana Roe PII? Press Y or N."
        while reviewer.step == "question":
            reviewer.click("Yes")
        assert reviewer.read("leaks") == "PERSON 1"


def test_going_back_changes_an_answer_and_keeps_the_marks_in_hand(visit, tmp_path):
    with served(*notes(tmp_path, 3)) as server:
        reviewer = visit(server).start()
        answer(reviewer)
        reviewer.press("Control+z")
        assert reviewer.read("heading") == "Passage 1, answered earlier"
        mark_name(reviewer)
        reviewer.press("f")
        assert (reviewer.read("heading"), reviewer.read("leaks")) == ("Passage 2", "PERSON 1")
        mark_name(reviewer)
        reviewer.click("Back")
        reviewer.click("Go on")
        assert reviewer.read("transcript").startswith("[marked as PERSON: Ana Roe]")
        answer(reviewer)
        answer(reviewer)
        assert (reviewer.step, reviewer.read("leaks")) == ("end", "PERSON 2")


def test_a_key_that_is_held_down_answers_one_passage(visit, tmp_path):
    with served(*notes(tmp_path)) as server:
        reviewer = visit(server).start()
        answer(reviewer)
        assert reviewer.passage["masks"], "with this seed, no question follows the second passage"
        for _ in range(3):
            reviewer.page.keyboard.down("Enter")
            reviewer.settle()
        assert reviewer.read("count") == "2 of 40 passages"
        reviewer.press("s")
        assert reviewer.read("heading") == "Passage 4"
