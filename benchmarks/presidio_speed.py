"""CPU time of `SpanEvaluator` against Presidio Evaluator's, on one frame in one process.

    python benchmarks/presidio_speed.py ../shared/data/presidio-synth/frame.mapped.csv.gz

Run it where both leakbound and presidio-evaluator 0.3.2 are installed. It fails if the two
disagree on any count, or if leakbound is not ten times as fast.
"""

import argparse
import logging
import sys
from collections import Counter
from functools import partial
from importlib.metadata import version
from statistics import median

import pandas as pd
from presidio_evaluator.evaluation import SpanEvaluator as Upstream
from timing import alternating, cost_of_call, ratios

from leakbound.compat.presidio import SpanEvaluator

TARGET = 10
SETTINGS = {
    "defaults": {},
    "no skip words": {"skip_words": []},
    "token IoU 0.5": {"char_based": False, "iou_threshold": 0.5},
}


def counts(result):
    by_label = {
        label: (row.true_positives, row.num_predicted, row.num_annotated, row.false_negatives)
        for label, row in result.per_type.items()
    }
    pii = result.pii_true_positives, result.pii_predicted, result.pii_annotated
    errors = Counter((e.error_type.value, e.token, e.start, e.end) for e in result.model_errors)
    return by_label, pii, +result.results, errors


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("frame", help="a CSV file with Presidio Evaluator's five columns")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    frame = pd.read_csv(arguments.frame, keep_default_na=False)
    print(f"{len(frame):,} tokens; presidio-evaluator {version('presidio-evaluator')}")
    print(f"{'settings':<16}{'theirs, s':>10}{'ours, s':>10}{'ratio':>8}  counts")
    met = True
    for name, options in SETTINGS.items():
        jobs = {
            side: partial(cost_of_call, evaluator(**options).calculate_score_on_df, frame)
            for side, evaluator in {"theirs": Upstream, "ours": SpanEvaluator}.items()
        }
        theirs, ours = alternating(jobs, arguments.repeats).values()
        same = counts(ours[0].output) == counts(theirs[0].output)
        ratio, verdict = median(ratios(theirs, ours)), "same" if same else "DIFFERENT"
        their_time, our_time = (median(run.seconds for run in runs) for runs in (theirs, ours))
        print(f"{name:<16}{their_time:>10.2f}{our_time:>10.3f}{ratio:>8.1f}  {verdict}")
        met = met and same and ratio >= TARGET
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
