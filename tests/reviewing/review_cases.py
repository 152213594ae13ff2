"""Made-up notes with known PII, and reviewers who answer from that knowledge."""

import random
from typing import NamedTuple

import leakbound
from leakbound import Document, Span

FLOOR = {"masked_recall": 0.8}


class Case(NamedTuple):
    corpus: list
    predictions: list
    gold: dict

    def review(self, folder, **options):
        options.setdefault("floor", FLOOR)
        return leakbound.review(self.corpus, self.predictions, output=folder, **options)

    def pii(self, passage):
        return [s for s in self.gold[passage.document] if passage.start <= s.start < passage.end]

    def detected(self, passage):
        (own,) = (one for one in self.predictions if one.id == passage.document)
        return [s for s in own.spans if passage.start <= s.start < passage.end]

    def leaks(self, passage):
        return [span for span in self.pii(passage) if span not in self.detected(passage)]

    def plants(self, passage):
        return [span for span in self.detected(passage) if span not in passage.masks]


def notes(documents=150, recall=0.97, lines=12, seed=0):
    """Each line has one name or one city. Twelve lines fit in one passage."""
    rng, case = random.Random(seed), Case([], [], {})
    for number in range(documents):
        text, spans = "", []
        for line in range(lines):
            value, label = f"Zq{number}x{line}", ("PERSON", "CITY")[line % 2]
            spans.append(Span(len(text) + 4, len(text) + 4 + len(value), label))
            text += f"saw {value} today\n"
        case.corpus.append(Document(f"n{number}", text))
        found = [span for span in spans if rng.random() < recall]
        case.predictions.append(Document(f"n{number}", spans=found))
        case.gold[f"n{number}"] = spans
    return case


def careless(case, finds, seed=0):
    """Keeps every mask, and marks each value in plain text with chance `finds`."""
    rng = random.Random(seed)
    return lambda one: [s for s in case.pii(one) if s in one.masks or rng.random() < finds]


def presses_enter(passage):
    return passage.masks


def work(review, marked, most=10**6, reply=True, **who):
    """Answer up to `most` passages, giving `reply` to every question. Return the passages."""
    done = []
    while len(done) < most and (passage := review.next(**who)):
        for span in review.answer(passage, marked(passage), **who):
            review.confirm(passage, span, reply, **who)
        done.append(passage)
    return done


def until(review, wanted, marked):
    """Answer passages until one is `wanted`, and return that one unanswered."""
    while not wanted(passage := review.next()):
        review.answer(passage, marked(passage))
    return passage
