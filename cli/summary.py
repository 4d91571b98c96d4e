"""The lines with which every command accounts for the input that it did not use."""

from pagekin.cli.terminal import say
from pagekin.engine.settings.tally import Tally, counted


def say_unused(tally: Tally) -> None:
    unusable = tally.statuses.copy()
    del unusable["ok"]
    for counts, noun, lead in ((unusable, "unusable page", ""), (tally.skipped, "other record", "Skipped ")):
        if counts:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
            say(f"{lead}{counted(counts.total(), noun)}: {reasons}")
