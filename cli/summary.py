"""The lines with which every command accounts for its input."""

from collections import defaultdict
from collections.abc import Sequence

from pagekin.cli.terminal import say
from pagekin.engine.settings.tally import Tally, counted


def say_unused(tally: Tally) -> None:
    _say_fields(tally)
    if tally.errors:
        codes = ", ".join(f"{count:,} with HTTP {code}" for code, count in tally.errors.most_common())
        say(f"{counted(tally.errors.total(), 'error page')}: {codes}")
    repeats = {"repeated URL": _repeats(tally.urls), "repeated id": _repeats(tally.ids)}
    if found := [counted(count, noun) for noun, count in repeats.items() if count]:
        say(f"{' and '.join(found)}; each has its own row")
    unusable = tally.statuses.copy()
    del unusable["ok"]
    for counts, noun, lead in ((unusable, "unusable page", ""), (tally.skipped, "other record", "Skipped ")):
        if counts:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
            say(f"{lead}{counted(counts.total(), noun)}: {reasons}")


def _say_fields(tally: Tally) -> None:
    names = defaultdict(list)
    for (role, name), _ in tally.fields_used.most_common():
        names[role].append(name)
    if names:
        say("Fields used: " + "; ".join(f"{role} from {', '.join(each)}" for role, each in names.items()))


def _repeats(hashes: Sequence[int]) -> int:
    """How many are equal to an earlier one."""
    if len(hashes) < 2:
        return 0
    import numpy as np

    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))
