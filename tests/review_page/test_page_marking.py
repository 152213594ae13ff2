"""Selecting and marking in a real browser. The offsets checked are those that the page sends."""

import pytest
from served_reviews import Reviewer, served
from support import document, write_jsonl

FAMILY = "👨‍👩‍👧‍👦"
MARKUP = '<img src=x onerror="window.broken=1"><script>window.broken=1</script>'
LINES = [
    f"{FAMILY}担当は𠮷田花子さん、葛\U000e0100飾区です。联系人王小明先生",
    f"Hi (Zoe\u0308 O'Brien's), zoe.ob@example.com{FAMILY}Li, Li and Lisa: NHC12345\r\n\r",
    "שמי דָּוִד כהן, הרצל 12 בתל אביב.",
    "اسمي مُحَمَّد العلي، شكرًا",
    MARKUP,
]
TEXT = "\n".join(LINES)
LISA = TEXT.index("Lisa"), TEXT.index("Lisa") + 4, "PERSON"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marking")
    corpus = write_jsonl(folder / "notes.jsonl", [document("<b>id</b>", TEXT)])
    found = write_jsonl(folder / "found.jsonl", [document("<b>id</b>", None, LISA)])
    (folder / "rules.txt").write_text(MARKUP)
    with served(corpus, found, "--guidelines", "rules.txt", cwd=folder) as running:
        yield running


@pytest.fixture(scope="module")
def shared_page(browser, server):
    reviewer = Reviewer(browser, server.address).start("Ana")
    # No answer reaches the server, so the passage stays open for the next test.
    reviewer.page.route("**/api/answer", lambda route: route.abort())
    assert reviewer.passage["text"] == TEXT
    assert len(reviewer.passage["masks"]) == 1, "with this seed, the mask is not planted"
    yield reviewer
    reviewer.page.context.close()


@pytest.fixture
def reviewer(shared_page):
    """The one passage, unanswered. Undoing every step also tests the undo."""
    yield shared_page
    shared_page.press("Escape", *["Control+z"] * 8)
    assert shared_page.read("transcript").count("[") == 1
    assert "[masked as PERSON: Lisa]" in shared_page.read("transcript")


def sent_spans(reviewer):
    with reviewer.page.expect_request("**/api/answer") as request:
        reviewer.press("Enter")
    spans = request.value.post_data_json["spans"]
    return [(TEXT[span["start"] : span["end"]], span["label"]) for span in spans]


def marked(reviewer):
    return [value for value, _ in sent_spans(reviewer) if value != "Lisa"]


def click(reviewer, value):
    reviewer.page.mouse.click(*reviewer.middle(reviewer.place_of(value)[0]))


def test_a_drag_is_exact_in_japanese_chinese_and_right_to_left_text(reviewer):
    values = ["𠮷田花子", "葛\U000e0100飾区", "王小明", "דָּוִד כהן", "הרצל 12 בתל", "مُحَمَّد العلي"]
    for value in values:
        reviewer.drag(*reviewer.place_of(value))
    assert marked(reviewer) == values


def test_a_drag_that_slightly_overshoots_takes_no_neighbour_in_either_direction(reviewer):
    for value, is_backwards in (("𠮷田花子", False), ("王小明", True)):
        [box] = reviewer.boxes(*reviewer.place_of(value))
        ends = [(x, box["y"] + 10) for x in (box["left"] - 3, box["right"] + 3)]
        reviewer.drag_between(*(reversed(ends) if is_backwards else ends))
    assert marked(reviewer) == ["𠮷田花子", "王小明"]


@pytest.mark.parametrize("value", ["𠮷田花子", "葛\U000e0100飾区", FAMILY, "Zoe\u0308 O'Brien"])
def test_the_keys_select_whole_characters(reviewer, value):
    reviewer.select(*reviewer.place_of(value))
    reviewer.press("Space")
    assert marked(reviewer) == [value]


def test_enter_marks_a_selection_rather_than_losing_it(reviewer):
    reviewer.select(*reviewer.place_of("担当"))
    reviewer.press("Enter")
    assert marked(reviewer) == ["担当"]


def test_the_left_arrow_goes_onward_in_right_to_left_text(reviewer):
    start, end = reviewer.place_of("דָּוִד כהן")
    reviewer.press("Home", "ArrowDown", "ArrowDown")
    reviewer.reach(start, "ArrowRight")
    reviewer.reach(end - 1, "Shift+ArrowLeft")
    reviewer.press("Space")
    assert marked(reviewer) == ["דָּוִד כהן"]


def test_a_click_takes_a_word_without_punctuation_and_the_next_click_adds_to_it(reviewer):
    for value in ("𠮷", "田", "Zoe", "Brien", "example", "حَ"):
        click(reviewer, value)
    assert marked(reviewer) == ["𠮷田", "Zoe\u0308 O'Brien", "zoe.ob@example.com", "مُحَمَّد"]


def test_a_drag_takes_whole_words_unless_it_goes_by_character(reviewer):
    reviewer.drag(reviewer.place_of("(Zoe")[0], reviewer.place_of("Brien")[0] + 2)
    reviewer.click("By character")
    reviewer.drag(*reviewer.place_of("12345"))
    reviewer.click("By character")
    assert marked(reviewer) == ["Zoe\u0308 O'Brien", "12345"]


def test_a_double_click_marks_once_and_a_click_takes_a_mask_off(reviewer):
    reviewer.page.mouse.dblclick(*reviewer.middle(reviewer.place_of("Zoe")[0]))
    click(reviewer, "Lisa")
    assert sent_spans(reviewer) == [("Zoe\u0308", "PERSON")]


def test_every_occurrence_marks_the_same_word_but_not_a_longer_one(reviewer):
    reviewer.press("m", "Delete")
    click(reviewer, "Li,")
    reviewer.click("Every occurrence")
    assert sent_spans(reviewer) == [("Li", "PERSON"), ("Li", "PERSON")]


def test_any_label_of_the_taxonomy_can_be_chosen_and_is_kept_for_the_next_mark(reviewer):
    click(reviewer, "NHC")
    reviewer.press("l", *"passp", "Enter")
    click(reviewer, "Zoe")
    reviewer.press("1")
    assert sent_spans(reviewer) == [
        ("Zoe\u0308", "PERSON"),
        ("Lisa", "PERSON"),
        ("NHC12345", "PASSPORT"),
    ]


def test_a_screen_reader_is_told_the_passage_and_each_step(reviewer):
    assert reviewer.page.get_by_role("application", name="Passage 1").evaluate(
        "sheet => sheet === document.activeElement"
    )
    for key, words in [
        ("m", "Lisa, masked as PERSON."),
        ("Space", "Taken off: Lisa."),
        ("ArrowRight", "NHC12345"),
        ("1", "NHC12345, marked as PERSON."),
    ]:
        reviewer.press(key)
        assert reviewer.page.text_content("[aria-live]") == words
    reviewer.press("r")
    assert "Lisa: [marked as PERSON: NHC12345]" in reviewer.read("spoken")


def test_markup_stays_text_and_the_page_fits_a_narrow_dark_window(visit, server):
    options = {"viewport": {"width": 320, "height": 640}, "color_scheme": "dark"}
    reviewer = visit(server, bypass_csp=True, **options).start("Ana")
    assert reviewer.page.evaluate("window.broken") is None
    assert reviewer.read("text").endswith(MARKUP)
    assert (reviewer.read("document"), reviewer.read("guidelines-text")) == ("<b>id</b>", MARKUP)
    assert reviewer.page.evaluate(OVERFLOW) == 0
    paper = reviewer.page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, paper.strip("rgb()").split(","))) < 64
    reviewer.press("Enter")
    assert "Read the rest first" in reviewer.read("hint")
    assert not any(url.endswith("/answer") for url in reviewer.requested)
