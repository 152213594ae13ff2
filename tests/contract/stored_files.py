"""One of every versioned file, from made-up documents.

    python tests/contract/stored_files.py

adds to `v1/` the kinds that it lacks. A sample that is there stays as it is, for good.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

STORED = Path(__file__).parent / "v1"
# By schema: what a person writes, and the commands' inputs.
WRITTEN = {"policy": "policy.toml", "card": "card.toml", "templates": "templates.toml"}
INPUTS = ("gold.jsonl", "scored.jsonl", "baseline.jsonl")
_BOTH = "gold.jsonl scored.jsonl"
# By schema: the file, and the command that writes it.
MADE = {
    "evaluation": ("evaluation.json", f"evaluate {_BOTH} --by domain --floor recall=0.5 --beta 2"),
    "labels": ("labels.toml", f"evaluate {_BOTH} --save-labels labels.toml"),
    "comparison": ("comparison.json", "compare gold.jsonl baseline.jsonl scored.jsonl"),
    "errors": ("errors.json", f"errors {_BOTH}"),
    "threshold": (
        "threshold.json",
        f"threshold {_BOTH} --floor recall=0.3 --miss-cost 9 --false-alarm-cost 1 --prevalence 0.1",
    ),
    "thresholds": (
        "thresholds.json",
        f"threshold {_BOTH} --floor recall=0.3 --save-thresholds thresholds.json",
    ),
    "rates": ("rates.json", "threshold --found 90 --missed 10 --false-alarms 5 --negatives 900"),
    "probe": ("probe.json", "probe gold.jsonl -d patterns --probes lower-case --max-drop 0.5"),
    "schemes": ("schemes.json", f"schemes {_BOTH}"),
    "lock": ("policy.toml.lock", "lock policy.toml"),
    "check": ("check.json", "check policy.toml"),
    "audit": ("audit.json", f"audit {_BOTH} --card card.toml --policy policy.toml"),
    "curve": ("curve.json", f"curve {_BOTH} --floor recall=0.5"),
    "plan": ("plan.json", f"plan {_BOTH} --floor recall=0.6"),
    "draw": ("drawn.draw.json", "sample gold.jsonl -n 6 --by domain -o drawn.json"),
    "review": ("review.json", "review review"),
    "inspection": ("inspection.json", "inspect gold.jsonl"),
    "identity": ("found.jsonl.identity.json", "detect gold.jsonl -d patterns -o found.jsonl"),
}
# Writing these takes an extra, so tests/models checks a fresh one against the sample.
OF_EXTRAS = {"training": "training.json"}
FILES = WRITTEN | OF_EXTRAS | {name: file for name, (file, _) in MADE.items()}


def make(folder):
    """Write each file afresh, from the stored inputs."""
    from support import run

    for name in (*WRITTEN.values(), *OF_EXTRAS.values(), *INPUTS):
        shutil.copy(STORED / name, folder)
    shutil.copytree(STORED / "review", Path(folder, "review"))
    with contextlib.chdir(folder):
        for file, command in MADE.values():
            done = run(*command.split(), "--json")
            assert done.status in (0, 1, 3), done.err
            if not Path(file).exists():
                Path(file).write_text(done.out, "utf-8")
    return folder


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parent.parent))
    with tempfile.TemporaryDirectory() as scratch:
        make(scratch)
        for name in (*FILES.values(), "found.jsonl"):
            if not (STORED / name).exists():
                shutil.copy(Path(scratch, name), STORED)
