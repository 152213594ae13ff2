"""Carry out a training run: check everything, train each seed, export one, and compare them."""

import hashlib
import os
import platform
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from leakbound.core.files import write_atomically
from leakbound.core.messages.activity import activity
from leakbound.core.version import __version__
from leakbound.core.wording import counted
from leakbound.detectors.adapting.extras import require, versions
from leakbound.detectors.adapting.trained_on import HASHES_FILE, TrainedOn
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.kinds.models import pytorch
from leakbound.detectors.kinds.models.library import muted
from leakbound.detectors.registry import public_name
from leakbound.inputs.load import load_gold
from leakbound.inputs.options import Options
from leakbound.inputs.predictions import PredictionSource, names_detector
from leakbound.training.base import open_base
from leakbound.training.data import Data, refuse_overlap
from leakbound.training.export import export_tagger
from leakbound.training.loop import Loop, cpu_features, uses_bfloat16
from leakbound.training.plan import Plan, check_base, plan_of
from leakbound.training.progress import Progress
from leakbound.training.recipe import Recipe
from leakbound.training.result import INT8, SeedRun, Training, seed_name
from leakbound.training.trials import Bench
from leakbound.training.workspace import Workspace, writing

_WEIGHTS = {"fp32": "*.safetensors", "onnx": "model.onnx", "int8": "model.onnx"}
_LIBRARIES = ("torch", "transformers", "tokenizers", "onnx", "onnxruntime")


class Run:
    """Making one checks the base and the test sets. Nothing is written until `finish`."""

    def __init__(self, data: Data, recipe: Recipe, options: Options, progress: Progress) -> None:
        self._data, self._recipe, self._options, self._progress = data, recipe, options, progress
        self._trained_on = TrainedOn.of(data.texts())
        refuse_overlap(data.tests, self._trained_on)
        with activity("downloading and loading the base"):
            self._base = open_base(recipe.base, recipe.revision)
        if self._base.artifact.trained_on:
            inherited = TrainedOn.from_bytes(self._base.artifact.trained_on)
            refuse_overlap(data.tests, inherited)
            self._trained_on = TrainedOn.joined([self._trained_on, inherited])
        self.notices = check_base(self._base, data, recipe)
        self._device = _device(recipe)
        self._running = DetectorOptions(device=str(self._device), threads=recipe.threads)

    def finish(
        self,
        output: Path,
        baseline: PredictionSource | None,
        describe: Callable[[Training, Path], None],
        *,
        restart: bool,
    ) -> Training:
        """`describe` adds the model card to the folder, before that becomes the output."""
        with (
            muted(),
            pytorch.without_progress_bars("train"),
            _deterministic(self._device),
            writing(output),
        ):
            plan = plan_of(self._data, self._base, self._recipe, self._running, self._progress)
            self._progress.notices(plan.notices)
            bench = self._bench(plan)
            references = self._add_references(bench, baseline, plan)
            with closing(Workspace(output, self._plan_hash(plan), restart=restart)) as space:
                seeds = self._train_seeds(plan, space)
                released = min(seeds, key=lambda run: run.validation_loss).seed
                self._export(released, space)
                self._add_new_models(bench, seeds, space)
                result = Training(
                    recipe=plan.described,
                    settings=msgspec.to_builtins(plan.blueprint.settings),
                    labels=plan.label_counts,
                    data=self._data.described(),
                    seeds=seeds,
                    released_seed=released,
                    trials=bench.trials(references, released),
                    model_bytes=_sizes(space.release),
                    platform=_platform(self._device),
                    notices=[*self._data.notices, *self.notices, *plan.notices],
                )
                describe(result, space.release)
                space.publish()
        return result

    def _bench(self, plan: Plan) -> Bench:
        if self._data.tests:
            return Bench(self._data.tests, "test", self._options)
        held_out = load_gold(plan.held_out, Options())
        return Bench({"validation": held_out}, "validation", self._options)

    def _add_references(self, bench: Bench, baseline: PredictionSource | None, plan: Plan) -> int:
        """Run what the new model has to beat. An encoder finds nothing, so `patterns` stands in."""
        if baseline is None and self._base.tags is None:
            baseline = "patterns"
        if baseline is not None:
            bench.add_baseline(_baseline_name(baseline), baseline)
        if self._base.tags:
            self._progress.say("Running the base on the held-out documents.")
            options = msgspec.structs.replace(
                self._running, decoder=plan.blueprint.settings.decoder
            )
            bench.add_model("base", f"hf:{self._base.source.folder}", options, "base")
        return (baseline is not None) + bool(self._base.tags)

    def _plan_hash(self, plan: Plan) -> str:
        learnt = [one for one in self._data.described() if one.role != "test"]
        held_out = [one.id for one in self._data.gold.validation]
        recipe = plan.described | {"seeds": None}  # More seeds can be added to a run.
        decisive = [__version__, recipe, learnt, held_out, plan.blueprint.settings]
        return hashlib.sha256(msgspec.json.encode(decisive)).hexdigest()

    def _train_seeds(self, plan: Plan, space: Workspace) -> list[SeedRun]:
        recipe, runs = self._recipe, []
        self._progress.say(
            f"{'Resuming' if space.has_work() else 'Training'} {counted(recipe.seeds, 'seed')} "
            f"on {pytorch.device_name(self._device)}. If this stops, the same command resumes it."
        )
        for number, seed in enumerate(range(recipe.seed, recipe.seed + recipe.seeds), 1):
            record, checkpoint = space.seed(seed, ".json"), space.seed(seed, ".pt")
            if not record.exists():
                model = plan.blueprint.build(seed, plan.head_from)
                with self._progress.seed(seed, recipe.seeds - number) as report:
                    run = Loop(model, plan.lessons, self._device, seed).run(checkpoint, report)
                plan.blueprint.save(model.cpu(), space.seed(seed))
                write_atomically(record, msgspec.json.encode(run))
            checkpoint.unlink(missing_ok=True)
            runs.append(msgspec.json.decode(record.read_bytes(), type=SeedRun))
        return runs

    def _export(self, seed: int, space: Workspace) -> None:
        self._progress.say(f"Exporting seed {seed} to ONNX and int8.")
        fp32 = shutil.copytree(space.seed(seed), space.release / "fp32")
        write_atomically(fp32 / HASHES_FILE, self._trained_on.to_bytes())
        tagger = open_base(str(fp32), None)
        export_tagger(tagger, tagger.stated, space.release)

    def _add_new_models(self, bench: Bench, seeds: Sequence[SeedRun], space: Workspace) -> None:
        self._progress.say("Comparing the models.")
        for run in seeds:
            bench.add_model(
                seed_name(run.seed), f"hf:{space.seed(run.seed)}", self._running, "fp32"
            )
        bench.add_model(
            INT8, f"onnx:{space.release / INT8}", DetectorOptions(threads=_threads()), INT8
        )


def _device(recipe: Recipe) -> Any:
    name = recipe.device or ("cuda" if require("torch", "train").cuda.is_available() else "cpu")
    return pytorch.prepare_device(DetectorOptions(device=name, threads=recipe.threads), "train")


def _threads() -> int:
    return int(require("torch", "train").get_num_threads())


@contextmanager
def _deterministic(device: Any) -> Iterator[None]:
    """On a GPU, ask for the algorithms that give the same sums each time. A CPU's always do."""
    torch = require("torch", "train")
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


def _baseline_name(baseline: Any) -> str:
    name = "baseline"
    if names_detector(baseline):
        name = public_name(baseline)
    elif isinstance(baseline, str | os.PathLike):
        name = Path(baseline).stem
    return "baseline" if name in ("", "base", "fp32", INT8) or name.startswith("seed ") else name


def _sizes(folder: Path) -> dict[str, int]:
    return {
        form: sum(path.stat().st_size for path in (folder / form).glob(pattern))
        for form, pattern in _WEIGHTS.items()
    }


def _platform(device: Any) -> dict[str, Any]:
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": cpu_features().get("cpu_name") or platform.processor() or "unknown",
        "device": pytorch.device_name(device),
        "threads": _threads(),
        "arithmetic": "bfloat16" if uses_bfloat16(device) else "float32",
        "libraries": {"leakbound": __version__, **versions(*_LIBRARIES)},
    }
