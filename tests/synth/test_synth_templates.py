"""Users' own templates."""

import re

import pytest
from support import CANARY

from leakbound import synth
from leakbound.core.documents import Span
from leakbound.core.errors import InputError

BADGE = """
language = "en"
[values]
EMPLOYEE_ID = ["E-{#####}"]
site = ["the depot"]
[hr.badge]
text = '''
{{#body}}
{{PERSON}} ({{EMPLOYEE_ID}}) works at {{site}}.
{{#footer}}
Ask {{PERSON.last}}.'''
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, name="own.toml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def template(text, values="", language="en"):
    return f"language = '{language}'\n[values]\n{values}\n[a.b]\ntext = '''{text}'''"


def test_own_templates_make_their_own_labels_and_sections(saved):
    for one in synth(5, templates=saved(BADGE)):
        found = re.fullmatch(
            r"(\S+ (.+)) \((E-\d{5})\) works at the depot.\n(Ask (\2)\.)", one.text
        )
        assert one.spans == [
            Span(*found.span(1), "PERSON"),
            Span(*found.span(3), "EMPLOYEE_ID"),
            Span(*found.span(5), "PERSON"),
        ]
        assert one.meta["sections"][1] == {
            "name": "footer",
            "start": found.start(4),
            "end": found.end(),
        }
        assert (one.meta["domain"], one.meta["template"]) == ("hr", "en/hr/badge")


def test_builtin_adds_ours_to_a_folder_of_yours(saved):
    documents = synth(100, templates=["builtin", saved(BADGE).parent])
    assert {"hr", "clinical"} <= {one.meta["domain"] for one in documents}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_documents(saved, encoding):
    windows = saved(BADGE.replace("\n", "\r\n").encode(encoding), "windows.toml")
    assert synth(3, templates=windows) == synth(3, templates=saved(BADGE))


@pytest.mark.parametrize(
    ("text", "written", "labelled"),
    [
        ("<{{X|fullwidth}}>", "<Ｚｏé　１２－９>", "Ｚｏé　１２－９"),
        ("😀{{X|decomposed|upper}}!", "😀ZOE\u0301 12-9!", "ZOE\u0301 12-9"),
        ("{{ X | wrapped }}", "Zoé\n12-9", "Zoé\n12-9"),
        ("{{X|squeezed}}", "Zoé129", "Zoé129"),
        ("{{X|mistyped|unlabelled}}", "Zoé 12-0", None),
        ('{"a":{"b":[[1],[2]]},"c":{{{X}}}}', '{"a":{"b":[[1],[2]]},"c":{Zoé 12-9}}', "Zoé 12-9"),
        (r"\{{X}} \[[a|b]] [[c|c]]", "{{X}} [[a|b]] c", None),
    ],
)
def test_a_span_covers_the_value_as_it_is_finally_written(saved, text, written, labelled):
    (one,) = synth(1, templates=saved(template(text, "X = ['Zoé 12-9']")))
    assert one.text == written
    assert [written[span.start : span.end] for span in one.spans] == [labelled] * bool(labelled)


def test_space_around_a_listed_value_is_not_part_of_the_span(saved):
    (one,) = synth(1, templates=saved(template("a{{X}}b", "X = [' v ']")))
    assert (one.text, one.spans) == ("avb", [Span(1, 2, "X")])


def test_words_that_agree_follow_the_first_person(saved):
    own = saved(template("[[f~m]]{{CN_RESIDENT_ID}}", language="zh"))
    assert {(one.text[0], int(one.text[-2]) % 2) for one in synth(30, templates=own)} == {
        ("f", 0),
        ("m", 1),
    }


@pytest.mark.parametrize("language", ["fr", "pt-BR", "ko", "ar", "tl", "en_GB"])
def test_a_language_of_fakers_needs_only_templates(saved, language):
    text = "{{PERSON}} {{STREET_ADDRESS}} {{PHONE_NUMBER}} {{ORGANIZATION}} {{EMAIL_ADDRESS}}"
    for one in synth(5, templates=saved(template(text, language=language))):
        assert (one.meta["language"], len(one.spans)) == (language[:2], 5)
        assert one.text[one.spans[-1].start :].isascii()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (template(f"{CANARY} {{{{PERSN}}}}"), 'template "a.b", unknown slot "PERSN". Did you mean'),
        (template("{{PERSON|uper}}"), 'unknown filter "uper"'),
        (template(f"{{{{PERSON}} {CANARY}"), "character 1 opens no slot"),
        (template("[[{{PERSON}}|nobody]]"), "opens no slot or choice"),
        (template("Dear {PERSON},"), "single braces"),
        (template("{{X}}", "X = []"), "lists of strings"),
        (template("{{X}}", "X = ['{nothing}']"), 'unknown field "nothing"'),
        (template("{{X}}", "X = ['{loop}']\nloop = ['{loop}']"), "one level deep"),
        (template("{{X}}", "X = ['of {PERSON}']"), 'cannot name "PERSON"'),
        (template(" "), "empty"),
        (template("{{#only-a-section}}"), "no text"),
        (template("x", language="tlh"), 'unknown language "tlh"'),
        (f"language = 'en'\n[a.b]\ntext = {CANARY}", "own.toml:3: is not valid TOML"),
        (f"language = 'en'\n[a.b]\ntxt = '{CANARY}'", "key is unknown"),
        ("language = 'en'\n[a.b]\ncase = 'x'", "a text or a pair"),
        ("language = 'en'", "holds no template"),
        ("", "names no language"),
        ("format_version = 2", "does not know its format_version"),
        (b"language = 'caf\xe9'", "own.toml:1: the bytes are not valid UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_without_quoting_its_text(saved, content, message):
    with pytest.raises(InputError, match=message) as raised:
        synth(1, templates=saved(content))
    assert "own.toml" in str(raised.value)
    assert CANARY not in str(raised.value)


def test_two_templates_cannot_share_a_name(saved):
    with pytest.raises(InputError, match='two templates are called "en/hr/badge"'):
        synth(1, templates=[saved(BADGE), saved(BADGE, "copy.toml")])


def test_the_output_cannot_replace_a_template_file(saved):
    own = saved(BADGE)
    for given in (own, own.parent):
        with pytest.raises(InputError, match="overwrite an input"):
            synth(1, templates=given, output=own)
