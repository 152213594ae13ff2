"""Print a training run: whether the model is better, the comparisons, and each seed's loss."""

from rich.text import Text

from leakbound.reports.content import training as words
from leakbound.reports.terminal.layout import join_sections, paragraph, paragraphs, table
from leakbound.training.result import Training


def training_lines(result: Training) -> list[Text]:
    sections = []
    for trial in result.trials:
        style = "bold green" if trial.finding == "better" else "bold red"
        sections += [
            [*paragraph(words.headline(trial), style), *paragraphs(words.caveats(trial))],
            table(*words.systems_table(trial), "<>>>>>>"),
            table(*words.differences_table(trial, with_intervals=False), "<<<<<"),
        ]
    signatures = dict.fromkeys(trial.comparison.signature for trial in result.trials)
    sections += [
        [*table(*words.seeds_table(result), "<<>>"), *paragraph(words.sizes(result))],
        paragraphs([words.LEGEND, *signatures], "dim"),
    ]
    return join_sections(sections)
