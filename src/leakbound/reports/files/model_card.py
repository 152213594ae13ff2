"""Write a trained model's card, in the Hugging Face Hub's format: YAML metadata, then Markdown."""

import json
import re
from collections.abc import Mapping
from typing import Any

from leakbound.analysis.compare.contrasts import Run
from leakbound.reports.content import training as words
from leakbound.reports.content.comparison import COST_COLUMNS, cost_cells
from leakbound.reports.content.numbers import with_interval
from leakbound.reports.files.markup import markdown_table, markdown_text
from leakbound.training.result import DECIDING_METRICS, INT8, Training, Trial

_USE = """\
```sh
leakbound detect corpus.jsonl --detector onnx:MODEL/int8 -o predictions.jsonl
```

`MODEL` is this folder. `int8` and `onnx` need only leakbound's `onnx` extra; `fp32` runs as
`hf:MODEL/fp32`. Another program must use the settings below, or it will find far less."""
_LIMITS = """\
- **A model can memorise its training text.** Names and other values may be recovered from its
  weights, so protect it as you protect that text. Do not publish a model trained on real PII.
- The folders hold no training text. But their hashes (`trained_on.npz`) and a pruned vocabulary
  let someone who guesses a text or a rare word confirm the guess.
- The figures hold for documents like those tested. Expect more leaks in other languages, kinds of
  text and labels, and for labels with few examples.
- It will miss some PII. Gate it with `leakbound check` on your own documents first."""


def model_card(result: Training) -> str:
    data = [
        [one.role, f"{one.documents:,}", f"{one.validation_documents:,}", one.sha256]
        for one in result.data
    ]
    speed = [
        [run.name, *cost_cells(run.inputs["cost"])]
        for run in result.trials[0].comparison.runs
        if run.inputs.get("cost") and not run.name.endswith("+filter")
    ]
    blocks = [
        _metadata(result),
        "# A PII tagger trained with leakbound",
        *(markdown_text(" ".join([words.headline(t), *words.caveats(t)])) for t in result.trials),
        "## Use",
        _USE,
        _settings(result.settings),
        "## Recipe",
        markdown_text(_method(result)),
        _settings(result.recipe),
        markdown_table(*words.seeds_table(result)),
        "## Data",
        markdown_table(["role", "documents", "held out for validation", "SHA-256"], data),
        markdown_table(
            ["label", "training spans"], [[k, f"{n:,}"] for k, n in result.labels.items()]
        ),
        "## Results",
        markdown_text(words.LEGEND),
        *(block for trial in result.trials for block in _results(trial)),
        "## Speed and platform",
        markdown_table(["system", *COST_COLUMNS], speed),
        words.sizes(result),
        _settings(result.platform),
        "## Limits",
        _LIMITS + "".join(f"\n- {markdown_text(notice)}" for notice in result.notices),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _metadata(result: Training) -> str:
    """Each value is written as JSON, which is also YAML, so that no name can break the syntax."""
    measured = [
        {
            "task": {"type": "token-classification"},
            "dataset": {"name": trial.name, "type": "private", "split": trial.held_out},
            "metrics": [
                {"type": metric, "value": round(value, 4)}
                for metric in (*DECIDING_METRICS, "f1")
                if (value := _released(trial).overall[metric].value) is not None
            ],
        }
        for trial in result.trials
    ]
    fields: dict[str, Any] = {
        "library_name": "transformers",
        "pipeline_tag": "token-classification",
        "tags": ["pii", "de-identification", "onnx", "leakbound"],
    }
    if result.recipe["base_revision"]:  # only a repository has one
        fields["base_model"] = result.recipe["base"]
    fields["model-index"] = [{"name": INT8, "results": measured}]
    lines = [f"{key}: {json.dumps(value)}" for key, value in fields.items()]
    return "\n".join(
        ["---", *(re.sub(r'^(\w+): "([a-z-]+)"$', r"\1: \2", x) for x in lines), "---"]
    )


def _method(result: Training) -> str:
    sources = {
        "gold": "labelled documents",
        "passages": "real passages with synthetic names and addresses put into them",
        "replay": "replay texts that the base labelled",
    }
    learnt = " and ".join(sources[one.role] for one in result.data if one.role in sources)
    return (
        f"It was fine-tuned from {result.recipe['base']} on {learnt}, with AdamW, a linear warm-up "
        "and decay, and no dropout. The seed with the least validation loss was released; no test "
        "set had a part in that choice. The base's licence applies to it, and that of the data may."
    )


def _results(trial: Trial) -> list[str]:
    released = next(c for c in trial.comparison.contrasts if c.candidate == INT8)
    by_label = [
        [
            label,
            f"{row['recall'].candidate.total:,.0f}",
            *(with_interval(row[metric].candidate) for metric in DECIDING_METRICS[:3]),
        ]
        for label, row in released.labels.items()
        if row["recall"].candidate.total
    ]
    return [
        f"### {markdown_text(trial.name)}",
        markdown_table(*words.systems_table(trial)),
        markdown_table(*words.differences_table(trial, with_intervals=True)),
        markdown_table(
            ["int8, by label", "spans", "recall", "masked recall", "precision"], by_label
        ),
        markdown_text(trial.comparison.signature),
    ]


def _released(trial: Trial) -> Run:
    return next(run for run in trial.comparison.runs if run.name == INT8)


def _settings(values: Mapping[str, Any]) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, Mapping):
            return ", ".join(f"{name} {one}" for name, one in value.items())
        return ", ".join(value) if isinstance(value, list) else str(value)

    rows = [[name, shown(value)] for name, value in values.items() if value not in (None, [])]
    return markdown_table(["setting", "value"], rows)
