"""Set up `--judge`, a function or LLM that decides matches, and record its use in the result."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from msgspec.structs import replace

from leakbound.analysis.shared.signature import Settings
from leakbound.core.errors import require
from leakbound.core.files import StrPath
from leakbound.core.wording import counted, quoted
from leakbound.detectors.model_judge import ModelJudge
from leakbound.scoring.judged import Judge, JudgedScorer

MODEL_JUDGED = "model-judged"


@contextmanager
def opened_judge(
    judge: Judge | str | None,
    model: str | None,
    key_env: str | None,
    cache: StrPath | None,
    options: Mapping[str, Any],
) -> Iterator[Judge | None]:
    """Check the judge's options and yield it: a function as given, or a client for a URL."""
    is_url = isinstance(judge, str)
    has_match = options.get("match") is not None or options.get("iou") is not None
    rules = {
        "--judge must be a URL or a function": judge is None or is_url or callable(judge),
        "--judge decides what matches, so --match and --iou do not apply": (
            judge is None or not has_match
        ),
        "--judge with a URL needs --judge-model NAME": not is_url or bool(model),
        "--judge-model, --judge-key-env and --judge-cache need --judge URL": (
            is_url or (model, key_env, cache) == (None, None, None)
        ),
    }
    require(rules)
    if isinstance(judge, str):
        with closing(ModelJudge(judge, model or "", key_env, cache)) as opened:
            yield opened
    else:
        yield judge


def judged_settings(settings: Settings, judge: Judge) -> Settings:
    if isinstance(judge, ModelJudge):
        identity = {"judge_model": judge.model, "judge_prompt": judge.prompt_digest}
        return replace(settings, match=MODEL_JUDGED, options=settings.options | identity)
    return replace(settings, match="judged", options=settings.options | {"judge": _name_of(judge)})


def judge_notices(scorer: JudgedScorer) -> list[str]:
    judge, answers = scorer.judge, scorer.answers
    asked = counted(answers.total(), "pair")
    decided = f"accepted {answers[True]:,} of {asked} with different boundaries"
    if isinstance(judge, ModelJudge):
        notices = [
            f"Matches are model-judged: {quoted(judge.model)} {decided}. The intervals do not "
            "allow for its mistakes.",
            *judge.notices(),
        ]
        unanswered = "could not be parsed as yes or no"
    else:
        notices = [f"The judge {quoted(_name_of(judge))} {decided}."]
        unanswered = "was None"
    if answers[None]:
        pairs = counted(answers[None], "pair")
        notices.append(f"The judge's answer {unanswered} for {pairs}, counted as no match.")
    return notices


def _name_of(judge: Judge) -> str:
    return str(getattr(judge, "__name__", type(judge).__name__)).strip("<>")
