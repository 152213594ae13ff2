"""The sentences and tables that describe a training run, for the screen and the model card."""

from leakbound.analysis.compare.contrasts import Change
from leakbound.core.wording import counted
from leakbound.reports.content.numbers import places_for, share, signed, signed_interval
from leakbound.training.progress import duration, sparkline
from leakbound.training.result import DECIDING_METRICS, Training, Trial

Table = tuple[list[str], list[list[str]]]  # the header and the rows

_NAMES = {
    "recall": "recall",
    "masked_recall": "masked recall",
    "precision": "precision",
    "false_alarm_rate": "false alarms",
    "over_masking": "over-masking",
}
LEGEND = (
    "Seeds are FP32, and int8 is the released seed quantised. False alarms are the share of "
    'documents without PII in which something was flagged. "unclear" is not distinguishable, '
    "after Holm's correction; it does not mean equal."
)


def headline(trial: Trial) -> str:
    """Say plainly whether the released model is better than the baseline."""
    baseline = trial.comparison.runs[0].name
    old = "the base" if baseline == "base" else baseline
    better, worse = (", ".join(_NAMES[m] for m in one) for one in (trial.better, trial.worse))
    said = {
        "better": f"is better than {old} in {better}, and not clearly worse in any other measure.",
        "mixed": f"is not better than {old} overall: better in {better}, but worse in {worse}.",
        "worse": f"is not better than {old}: it is worse in {worse}.",
        "not distinguishable": f"is not better than {old}, as far as these documents can show.",
    }[trial.finding]
    documents = counted(trial.comparison.documents, "document")
    where = "the validation split" if trial.held_out == "validation" else trial.name
    return f"On {where} ({documents}), the new model {said}"


def caveats(trial: Trial) -> list[str]:
    said = []
    if trial.comparison.synthetic:
        said.append("These documents are synthetic, so this says little about real text.")
    if trial.held_out == "validation":
        said.append(
            "Validation is drawn from the training data and chooses the seed, so it can flatter "
            "the model. Give --test for a real test."
        )
    return said


def systems_table(trial: Trial) -> Table:
    metrics = (*DECIDING_METRICS, "f1")
    rows = [
        [run.name, *(share(run.overall[metric].value, places_for(metric)) for metric in metrics)]
        for run in trial.comparison.runs
    ]
    header = ["system", "recall", "masked", "precision", "false alarms", "over-masking", "F1"]
    return header, rows


def differences_table(trial: Trial, *, with_intervals: bool) -> Table:
    def cell(change: Change) -> str:
        if change.difference.value is None:
            return signed(None)
        verdict = "unclear" if change.verdict == "not distinguishable" else change.verdict
        interval = f" ({signed_interval(change.difference)})" if with_intervals else ""
        return f"{signed(change.difference.value)}{interval} {verdict}"

    metrics = DECIDING_METRICS if with_intervals else DECIDING_METRICS[:4]
    rows = [
        [f"{one.candidate} vs {one.baseline}", *(cell(one.overall[metric]) for metric in metrics)]
        for one in trial.comparison.contrasts
    ]
    return ["difference", *(_NAMES[metric] for metric in metrics)], rows


def seeds_table(result: Training) -> Table:
    rows = [
        [
            f"{run.seed} (released)" if run.seed == result.released_seed else str(run.seed),
            f"{run.curve[0].training:.3f} {sparkline(run.curve)} {run.curve[-1].training:.3f}",
            f"{run.validation_loss:.4f}",
            duration(run.cpu_seconds),
        ]
        for run in result.seeds
    ]
    return ["seed", "training loss", "validation loss", "CPU time"], rows


def sizes(result: Training) -> str:
    each = (f"{form} {size / 1e6:,.1f} MB" for form, size in result.model_bytes.items())
    return f"Weights: {', '.join(each)}."
