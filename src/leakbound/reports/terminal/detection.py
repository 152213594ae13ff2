"""Summarise a detector's run: its settings, what it found, its speed and its memory."""

from collections.abc import Mapping
from typing import Any

from leakbound.core.wording import counted, printable
from leakbound.detectors.running.detection import Detection, is_stored
from leakbound.detectors.running.record import Cost, run_path

_SETTINGS = ("revision", "precision", "decoder", "window", "batch_size", "device", "threshold")


def summary(detection: Detection, output: str | None) -> str:
    record = detection.record
    spans = counted(sum(len(document.spans) for document in detection), "span")
    found = f"{spans} in {counted(record.documents - record.failed_documents, 'document')}"
    if record.failed_documents:
        found += f" ({record.failed_documents:,} more failed)"
    rows = [
        ("Detector", describe(record.identity)),
        ("Found", found),
        *_cost_rows(record.cost),
        ("Wrote", f"{output} and its .identity.json" if output and is_stored(output) else output),
        ("Repeats", _repeats(detection, output)),
    ]
    return "\n".join(f"{name:<10}{printable(value)}" for name, value in rows if value)


def _repeats(detection: Detection, output: str | None) -> str:
    if not (later := detection.later_runs):
        return ""
    by_run = zip(detection, *later, strict=True)
    varying = sum(any(one.spans != first.spans for one in others) for first, *others in by_run)
    said = f"{len(later) + 1} runs, which differ on {counted(varying, 'document')}"
    if output is None or not is_stored(output):
        return f"{said}; only the first was written, for want of -o FILE"
    return f"{said}; the later ones are in {run_path(output, 2)}{' and so on' if later[1:] else ''}"


def describe(identity: Mapping[str, Any]) -> str:
    """Name the detector on one line, as in `onnx:bert (artifact 3fa1c2d9, precision int8)`."""
    details = []
    if artifact := identity.get("artifact_sha256"):
        details.append(f"artifact {str(artifact)[:8]}")
    if prompt := identity.get("prompt_sha256"):
        details.append(f"prompt {str(prompt)[:8]}")
    for key in _SETTINGS:
        if (value := identity.get(key)) is not None:
            value = "by label" if isinstance(value, dict) else value
            details.append(f"{key.replace('_', ' ')} {str(value)[:12]}")
    name = str(identity.get("detector", "saved predictions"))
    return printable(f"{name} ({', '.join(details)})" if details else name)


def _cost_rows(cost: Cost) -> list[tuple[str, str]]:
    speed, latency, loading = "", "", []
    if cost.documents_per_second is not None:
        speed = f"{_figure(cost.documents_per_second)} documents a second, warm"
        speed += f", in each of {cost.workers} workers" if cost.workers > 1 else ""
    if cost.latency_median_ms is not None and cost.latency_p95_ms is not None:
        latency = f"median {_figure(cost.latency_median_ms)} ms, p95 {_figure(cost.latency_p95_ms)}"
        latency += f" ms (over {counted(cost.latency_documents, 'document')}, one at a time)"
    if cost.load_seconds is not None:
        loading.append(f"{cost.load_seconds:,.2f} s")
    if cost.model_bytes:
        loading.append(f"model of {_figure(cost.model_bytes / 1e6)} MB")
    memory = f"{_figure(cost.peak_memory_bytes / 1e6)} MB at peak" if cost.peak_memory_bytes else ""
    tokens = ""
    if cost.input_tokens is not None:
        tokens = f"{cost.input_tokens:,} in, {cost.output_tokens or 0:,} out"
    return [
        ("Speed", speed),
        ("Latency", latency),
        ("Loading", ", ".join(loading)),
        ("Memory", memory),
        ("Tokens", tokens),
    ]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
