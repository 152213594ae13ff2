"""The pages in a real browser."""

import re
import shutil
from contextlib import contextmanager

import pytest
from msgspec.structs import replace
from playwright.sync_api import sync_playwright
from report_cases import DOMAINS, IMAGE, SCRIPT
from support import CANARY, absent, run, shared

import leakbound
from leakbound.core.doubts import CODES, Doubt

PAGES = ["text", "evaluate", "compare", "check", "audit", "curve", "threshold", "probe"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
UNFOLD = "document.querySelectorAll('details').forEach(one => one.open = true)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def opened():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        absent("chromium is not on PATH")

    @contextmanager
    def open_page(path, width=1040, **options):
        """Any request beyond the file itself, or any complaint, fails the test."""
        context = browser.new_context(
            viewport={"width": width, "height": 800}, offline=True, **options
        )
        page, seen = context.new_page(), []
        page.on("request", lambda request: seen.append(request.url))
        page.on("console", lambda message: seen.append(message.text))
        page.on("pageerror", lambda error: seen.append(str(error)))
        page.goto(path.as_uri())
        yield page
        context.close()
        assert seen == [path.as_uri()]

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield open_page
        browser.close()


def brightness(page, selector, name):
    colour = page.locator(selector).first.evaluate(f"one => getComputedStyle(one).{name}")
    return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(","))) / 765


@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits_a_phone_and_asks_for_nothing(made, opened, name):
    with opened(made.folder / f"{name}.html", width=320) as page:
        page.evaluate(UNFOLD)
        assert page.evaluate(OVERFLOW) == 0


def test_hostile_words_stay_text_even_without_the_content_policy(made, opened):
    with opened(made.folder / "text.html", bypass_csp=True) as page:
        assert page.evaluate("window.broken") is None
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        words = page.inner_text("body")
        assert all(one in words for one in (SCRIPT, IMAGE, DOMAINS[0], "\\x1b[31mred\\u202e"))


def test_a_dot_stands_at_its_value_on_the_axis(made, opened):
    def middle(locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2

    recall = leakbound.load(made.folder / "evaluate.json").overall.recall.value
    with opened(made.folder / "evaluate.html") as page:
        ticks = page.locator(".dots").first.locator(".axis span")
        (low, left), (high, right) = (
            (float(one.inner_text()), middle(one)) for one in (ticks.first, ticks.last)
        )
        for mark, value in ((".dot", recall), (".line", 0.7)):
            at = (middle(page.locator(f".track {mark}").first) - left) / (right - left)
            assert low + at * (high - low) == pytest.approx(value, abs=0.003)


def test_dark_mode_reaches_the_charts_and_paper_stays_light(made, opened):
    with opened(made.folder / "threshold.html", color_scheme="dark") as page:
        assert brightness(page, ".leakbound", "backgroundColor") < 0.15
        assert brightness(page, "h1", "color") > 0.8
        assert brightness(page, "svg text", "fill") > 0.6
        page.emulate_media(media="print")
        assert brightness(page, ".leakbound", "backgroundColor") == 1
        assert brightness(page, "svg text", "fill") < 0.45


@pytest.mark.parametrize(
    ("gold", "predictions"),
    [("meddocan/test", "meddocan/crf.jsonl"), ("stockmark/gold.json", "stockmark/ginza.jsonl")],
)
def test_a_real_report_prints_whole_within_the_paper(opened, tmp_path, gold, predictions):
    run("evaluate", shared(gold), shared(predictions), "--html", tmp_path / "page.html")
    with opened(tmp_path / "page.html", width=688) as page:  # A4, less the margins
        folded = page.locator("details table").first
        assert not folded.is_visible()
        page.emulate_media(media="print")
        assert folded.evaluate("one => one.checkVisibility()")
        assert page.evaluate(OVERFLOW) == 0


def test_documents_filter_by_error_label_and_text(made, opened):
    missed = {
        one.document
        for one in leakbound.errors(made.gold, made.better, kind="missed")
        if one.label == IMAGE
    }
    with opened(made.folder / "text.html") as page:
        shown = page.locator("article:visible h3 > span")
        assert shown.count() == 60
        page.select_option("[name=kind]", "missed")
        page.select_option("[name=label]", label=IMAGE)
        assert set(shown.all_inner_texts()) == missed != set()
        page.select_option("[name=kind]", "")
        page.fill("[name=words]", f"{CANARY}-17")
        assert shown.all_inner_texts() == [f"{CANARY}-17{IMAGE}"]


def test_the_view_marks_exactly_what_is_left_to_read(opened, tmp_path):
    spans = [{"start": 2, "end": 6, "label": "人名"}]
    gold = [
        {"id": "ja", "text": "😀は山田太郎です", "spans": spans},
        {"id": "zh", "text": "请找王小明。", "spans": []},
    ]
    found = [
        {"id": "ja", "spans": [{"start": 1, "end": 4, "label": "人名"}]},
        {"id": "zh", "spans": []},
    ]
    leakbound.evaluate(gold, found).save_html(tmp_path / "page.html", show_text=True)
    with opened(tmp_path / "page.html") as page:
        marks = [page.locator(f"article .{one}").inner_text() for one in ("over", "masked", "leak")]
        assert marks == ["は", "山田", "太郎"]
        assert [one.get_attribute("lang") for one in page.locator("article p").all()] == [
            "ja",
            "zh",
        ]


def crowded_check(folder):
    """A check with more suites, rules and doubts than a sheet shows, all with long names."""
    result = leakbound.load(folder / "check.json")
    (suite,), name = result.suites, "W" * 60
    overall = replace(suite.overall, person_recall=suite.overall.document_recall)
    labels = {f"{name}{n}": suite.overall.masked_recall for n in range(30)}
    crowded = replace(suite, overall=overall, masked_recall_by_label=labels, synthetic=True)
    doubts = [
        Doubt(code, "A long reason. " * 30, "", accepted, f"{n}{name}")
        for accepted in (True, False)
        for code in CODES[:3]
        for n in range(9)
    ]
    return replace(
        result,
        suites=[suite, *(replace(crowded, name=f"{n}{name}") for n in range(9))],
        rules=[replace(rule, name=name) for rule in result.rules * 5],
        doubts=doubts,
    )


@pytest.mark.parametrize("is_crowded", [False, True])
def test_the_first_printed_page_of_a_check_is_a_sheet_to_sign(made, opened, tmp_path, is_crowded):
    path = made.folder / "check.html"
    if is_crowded:
        crowded_check(made.folder).save_html(path := tmp_path / "check.html")
    with opened(path) as page:
        sheet = page.locator(".sheet")
        assert not sheet.is_visible()
        page.emulate_media(media="print")
        words = sheet.inner_text()
        wanted = "FAIL", "What ran", "60 labelled documents", "leak", "Doubts accepted", "Signature"
        assert [one for one in wanted if one not in words] == []
        assert ("self-scored" in words) == is_crowded
        # With nothing but a line after it, two pages mean that the sheet has exactly one.
        page.evaluate("document.querySelectorAll('header, main').forEach(one => one.remove())")
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 2
