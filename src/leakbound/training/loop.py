"""Run the training steps for one seed, saving checkpoints from which they can resume."""

import io
import math
import time
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from leakbound.core.errors import DetectorError
from leakbound.core.files import write_atomically
from leakbound.detectors.adapting.extras import require
from leakbound.training.batches import Batch, Batches
from leakbound.training.progress import Report
from leakbound.training.result import LossPoint, SeedRun
from leakbound.training.targets import ANY_TAG

_WARM_UP_SHARE = 0.08
_HEAD_RATE_FACTOR = 10
_MOST_TRAINED_EMBEDDINGS = 5_000_000  # weights; updating a larger table slows every step
_CURVE_POINTS, _POINTS_A_VALIDATION = 20, 4
# A checkpoint is saved at least this many seconds after the last, and in at most 3% of the time.
_CHECKPOINT_SECONDS, _CHECKPOINT_SHARE = 2.0, 0.03
# One slow save must not put off the next for long, so past this pause saving may take 10%.
_LONG_PAUSE_SECONDS, _LONG_PAUSE_SHARE = 10.0, 0.1


class Lessons(NamedTuple):
    """What every seed learns from, and how."""

    training: Batches
    validation: Batches
    allowed: NDArray[np.bool_]  # see `Targets`
    tolerated: NDArray[np.bool_]
    epochs: float
    rate: float


def uses_bfloat16(device: Any) -> bool:
    """Whether the device multiplies in bfloat16 natively, which trains about twice as fast."""
    torch = require("torch", "train")
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(cpu_features().get("avx512_bf16"))


def cpu_features() -> dict[str, Any]:
    """Describe the processor. Older releases of PyTorch do not."""
    cpu = require("torch", "train").cpu
    return dict(cpu.get_capabilities()) if hasattr(cpu, "get_capabilities") else {}


class Loop:
    def __init__(self, model: Any, lessons: Lessons, device: Any, seed: int) -> None:
        self._torch = torch = require("torch", "train")
        # Evaluation mode turns dropout off. A short run does better without it, and a step then
        # depends on nothing but the weights and the batch, so a resumed run ends the same.
        self._model = model.to(device).eval()
        self._lessons, self._device, self._seed = lessons, device, seed
        self._bfloat16 = uses_bfloat16(device)
        self._allowed = torch.from_numpy(lessons.allowed).to(device)
        self._tolerated = torch.from_numpy(lessons.tolerated).to(device)
        embeddings = model.get_input_embeddings()
        embeddings.requires_grad_(embeddings.weight.numel() <= _MOST_TRAINED_EMBEDDINGS)
        self._weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
        head = [w for name, w in self._weights.items() if name.startswith("classifier.")]
        body = [w for name, w in self._weights.items() if not name.startswith("classifier.")]
        self._optimiser = torch.optim.AdamW(
            [{"params": body}, {"params": head}], betas=(0.9, 0.98), weight_decay=0.01, fused=True
        )
        self._schedule = lessons.training.schedule(lessons.epochs, seed)
        self._losses: list[float] = []  # one for each step so far
        self._curve: list[LossPoint] = []
        self._cpu_seconds = 0.0

    def run(self, checkpoint: Path, report: Report) -> SeedRun:
        """Train to the end. `report` is told the steps done, the steps in all, and the curve."""
        if checkpoint.exists():
            self._restore(checkpoint)
        steps = len(self._schedule)
        points = {math.ceil(steps * n / _CURVE_POINTS): n for n in range(1, _CURVE_POINTS + 1)}
        next_save = time.monotonic() + _CHECKPOINT_SECONDS
        report(len(self._losses), steps, self._curve)
        for step in range(len(self._losses), steps):
            began = time.process_time()
            self._losses.append(self._step(step))
            if step + 1 in points:
                self._add_point(validate=points[step + 1] % _POINTS_A_VALIDATION == 0)
            self._cpu_seconds += time.process_time() - began
            if (now := time.monotonic()) >= next_save:
                self._save(checkpoint)
                took = time.monotonic() - now
                longest = max(_LONG_PAUSE_SECONDS, took / _LONG_PAUSE_SHARE)
                pause = min(took / _CHECKPOINT_SHARE, longest)
                next_save = now + max(_CHECKPOINT_SECONDS, pause)
            report(step + 1, steps, self._curve)
        return SeedRun(
            seed=self._seed,
            steps=steps,
            tokens=self._lessons.training.tokens(self._schedule),
            cpu_seconds=round(self._cpu_seconds, 1),
            validation_loss=self._curve[-1].validation or 0.0,
            curve=self._curve,
        )

    def _step(self, step: int) -> float:
        steps = len(self._schedule)
        warm_up = max(1, round(_WARM_UP_SHARE * steps))
        share = min((step + 1) / warm_up, (steps - step) / max(1, steps - warm_up))
        for group, factor in zip(self._optimiser.param_groups, (1, _HEAD_RATE_FACTOR), strict=True):
            group["lr"] = self._lessons.rate * share * factor
        total, count = self._loss(self._lessons.training, self._schedule[step])
        loss = total / count
        loss.backward()
        self._torch.nn.utils.clip_grad_norm_(self._weights.values(), 1.0, foreach=True)
        self._optimiser.step()
        self._optimiser.zero_grad()
        return _finite(loss.item())

    def _loss(self, batches: Batches, batch: Batch) -> tuple[Any, int]:
        """Sum minus the log of the probability of each token's allowed tags. Count the tokens."""
        torch = self._torch
        ids, mask, targets = (torch.from_numpy(a).to(self._device) for a in batches.arrays(batch))
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            logits = self._model(input_ids=ids, attention_mask=mask).logits
        known = targets != ANY_TAG
        logits, allowed = logits[known].float(), self._allowed[targets[known]]
        losses = logits.logsumexp(1) - logits.masked_fill(~allowed, -math.inf).logsumexp(1)
        is_tolerated = self._tolerated[targets[known], logits.argmax(1)]
        return losses.masked_fill(is_tolerated, 0).sum(), len(losses)

    def _add_point(self, *, validate: bool) -> None:
        since = self._curve[-1].step if self._curve else 0
        training, validation = round(float(np.mean(self._losses[since:])), 6), None
        if validate:
            batches = self._lessons.validation
            with self._torch.no_grad():
                totals, counts = zip(
                    *(self._loss(batches, b) for b in batches.sample()), strict=True
                )
            validation = round(_finite(float(sum(totals)) / sum(counts)), 6)
        self._curve.append(LossPoint(len(self._losses), training, validation))

    def _save(self, checkpoint: Path) -> None:
        state = {
            "weights": {name: weight.detach() for name, weight in self._weights.items()},
            "optimiser": self._optimiser.state_dict(),
            "losses": self._losses,
            "curve": msgspec.to_builtins(self._curve),
            "cpu_seconds": self._cpu_seconds,
        }
        content = io.BytesIO()
        self._torch.save(state, content)
        write_atomically(checkpoint, content.getvalue())

    def _restore(self, checkpoint: Path) -> None:
        state = self._torch.load(checkpoint, map_location=self._device, weights_only=True)
        self._model.load_state_dict(state["weights"], strict=False)
        self._optimiser.load_state_dict(state["optimiser"])
        self._losses, self._cpu_seconds = state["losses"], state["cpu_seconds"]
        self._curve = msgspec.convert(state["curve"], list[LossPoint])


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise DetectorError("training diverged. Give a lower --learning-rate, with --restart.")
    return loss
