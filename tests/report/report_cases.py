"""A small corpus whose labels, meta values, ids and text all try to be more than text."""

import random
from html.parser import HTMLParser

from support import CANARY, document, write_jsonl

SCRIPT = "<script>window.broken=1</script>"
IMAGE = '"><img src=x onerror=broken=1>'
ESCAPE = "\x1b[31mred\u202e"
LABELS = ["PERSON", SCRIPT, IMAGE, ESCAPE, "人名", "__proto__", "{{ 7 * 7 }}", "W" * 200]
DOMAINS = ["</td></table><b>legal", "カルテ"]


def write_corpus(folder):
    """The gold, scored predictions, and worse ones. The second domain has no `人名`."""
    rng = random.Random(0)
    gold, better, worse = [], [], []
    for number in range(60):
        domain = DOMAINS[number % 2]
        text = f"{CANARY} 山田さん {SCRIPT} {ESCAPE}\n" + "abcdefgh " * len(LABELS) + f"{number:02}"
        first = text.index("abcdefgh")
        spans = [
            (first + 9 * at, first + 9 * at + 8, label)
            for at, label in enumerate(LABELS)
            if (label, domain) != ("人名", DOMAINS[1])
        ]
        found = [(*span, round(rng.uniform(0.3, 1), 1)) for span in spans if rng.random() < 0.9]
        name = f"{CANARY}-{number}{IMAGE}"
        gold.append(document(name, text, *spans, domain=domain))
        better.append(document(name, None, *found, *[(0, 3, "PERSON", 0.4)] * (number % 5 == 0)))
        worse.append(document(name, None, *(span for span in found if span[2] != SCRIPT)))
    files = {"gold": gold, "better": better, "worse": worse}
    return [write_jsonl(folder / f"{name}.jsonl", records) for name, records in files.items()]


class Page(HTMLParser):
    """The elements and words of a page, without a browser."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.headings, self.text = [], set(), [], ""
        self._open = None
        self.feed(source if isinstance(source, str) else source.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}
        self._open = tag

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        if self._open not in ("style", "script"):
            self.text += data
        if self._open == "h2":
            self.headings.append(data)
