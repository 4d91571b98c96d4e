"""Lines that several commands print about their input."""

from collections import Counter

from pagekin.cli.terminal import say


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def say_unused(statuses: list[str], skipped: Counter[str]) -> None:
    unusable = Counter(statuses)
    del unusable["ok"]
    for counts, noun, lead in ((unusable, "unusable page", ""), (skipped, "other record", "Skipped ")):
        if counts:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
            say(f"{lead}{counted(counts.total(), noun)}: {reasons}")
