"""A very large folder of text files is read by a quicker route, to the same documents."""

import pytest

import leakbound
from leakbound.formats import registry
from leakbound.formats.readers import text_folder


def seen_by_a_detector(folder):
    texts = []
    found = leakbound.detect(folder, lambda text: texts.append(text) or [])
    return [one.id for one in found], texts, found.notices


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "ward 2").mkdir()
    files = {f"note{number}.txt": f"Note {number} is short.\r\n".encode() for number in range(12)}
    files |= {
        "ward 2/a.b.TXT": "\ufeff東京の記録です。".encode(),
        "wide.txt": "Saved as Unicode.".encode("utf-16"),
        "long.text": b"Long, is it not? " * 5000,
        "empty.txt": b"",
        "README.md": b"About",
        ".hidden.txt": b"Hidden",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_the_quick_route_gives_the_same_documents(notes, monkeypatch):
    usual = seen_by_a_detector(notes)
    monkeypatch.setattr(text_folder, "_FEWEST_FILES", 10)
    monkeypatch.delattr(registry, "_read_members")
    assert seen_by_a_detector(notes) == usual
    assert len(usual[0]) == 16


@pytest.mark.parametrize(
    ("name", "content"), [("tagged.txt", "<PERSON>Ann</PERSON> left."), ("note1.ann", "")]
)
def test_a_folder_that_is_not_plain_text_takes_the_usual_route(notes, monkeypatch, name, content):
    (notes / name).write_text(content)
    usual = seen_by_a_detector(notes)
    monkeypatch.setattr(text_folder, "_FEWEST_FILES", 10)
    assert seen_by_a_detector(notes) == usual
