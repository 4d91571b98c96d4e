"""`pagekin cluster`."""

import argparse
import shlex
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from pagekin.cli.arguments import BY_MEASURE_ALONE, add_inputs, add_options, add_output, given_options
from pagekin.cli.terminal import say, show_table
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import CLUSTERING, READING, SCORING, Options, check_count
from pagekin.engine.settings.tally import counted

if TYPE_CHECKING:
    from pagekin.engine.api.cluster_groups import GroupClustering
    from pagekin.engine.api.result import Clustering, Summary
    from pagekin.engine.templates.saved.folder import Contents

    Result = Clustering | GroupClustering

NEEDING_ALL_PAGES = ("sample", "templates", "report", "save")
CLUSTERS_SHOWN = 10
NOUNS = {
    "error": "error page",
    "redirect": "redirect stub",
    "challenge": "bot challenge",
    "shell": "empty shell",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser, ".csv, .tsv, .jsonl or .parquet; with --group-by and --scheduler, also a folder")
    parser.add_argument("--sample", type=int, metavar="N", help="write only N varied pages of each template")
    parser.add_argument("--templates", metavar="FILE", help="also write a table of the templates")
    parser.add_argument("--report", metavar="FILE", help="also write a report, as one offline .html file")
    parser.add_argument(
        "--save", metavar="DIR", help="also save the templates, to name them and use them again"
    )
    parser.add_argument("--stats", metavar="FILE", help="also write times and counts of work, as .json")
    auto = "the lowest score at which pages are neighbours, or auto to choose it (default: the measure's own)"
    add_options(parser, "clustering", CLUSTERING, threshold=auto)
    add_options(parser, "scoring", (*SCORING, "scheduler"), measure=BY_MEASURE_ALONE)
    add_options(parser, "reading", READING)


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.cluster import OPTIONS, cluster
    from pagekin.engine.api.result import templates_of
    from pagekin.engine.files.tables import write_table

    options = given_options(arguments)
    settings = Options.of(options, OPTIONS)
    if arguments.scheduler and arguments.group_by and _run_by_groups(arguments, settings):
        return
    _check_outputs(arguments, settings)
    describe = bool(arguments.templates or arguments.report or arguments.save)
    with _holding(arguments) as folder:
        result = cluster(arguments.inputs, describe=describe, **options)
        started = time.perf_counter()
        sample = result.sample(arguments.sample) if arguments.sample else None
        write_table(result.columns() if sample is None else sample, arguments.output)
        if arguments.templates:
            write_table(result.templates, arguments.templates)
        if folder:
            folder.saved = templates_of(result)
    if arguments.report:
        result.report(arguments.report, replace=arguments.replace)
    seconds = {**result.seconds, "write": time.perf_counter() - started}
    summary = result.summary()
    if arguments.stats:
        _write_stats(result, summary, seconds, arguments.stats)
    _summarise(result, summary, seconds, arguments)
    if sample is not None:
        say(
            f"The sample has {counted(len(sample), 'page')}, and leaves out {summary.pages - len(sample):,}, "
            f"of which {summary.unclustered:,} are unclustered ('pagekin filter' keeps those)"
        )


def _holding(arguments: argparse.Namespace) -> "AbstractContextManager[Contents | None]":
    """The folder of --save, which no other writer may change while the crawl is read."""
    if not arguments.save:
        return nullcontext()
    from pagekin.engine.templates.saved.folder import replacing

    return replacing(arguments.save, arguments.replace)


def _run_by_groups(arguments: argparse.Namespace, settings: Options) -> bool:
    """False, with nothing done, if what is asked for needs the whole crawl in one process."""
    from pagekin.engine.api.cluster_groups import cluster_groups
    from pagekin.engine.distributed.dataset import names_dataset
    from pagekin.engine.distributed.shuffle import UnsharedError
    from pagekin.engine.files.output import check_output, is_stream

    output = arguments.output
    whole = [f"--{name}" for name in NEEDING_ALL_PAGES if getattr(arguments, name) is not None]
    whole += ["--threshold auto"] * (settings.threshold == "auto")
    if output in (None, "-") or is_stream(output) or (whole and not names_dataset(output)):
        return False
    if whole:
        raise UsageError(f"{whole[0]} needs all pages in one process, so -o must name a file, not a dataset")
    check_output(arguments.stats, (".json",))
    try:
        result = cluster_groups(
            arguments.inputs, output, replace=arguments.replace, **given_options(arguments)
        )
    except UnsharedError:
        if names_dataset(output):
            raise
        say(f"warning: the Dask workers cannot write beside {output}, so each will hold all the pages")
        return False
    if arguments.stats:
        _write_stats(result, result.summary(), dict(result.seconds), arguments.stats)
    _summarise(result, result.summary(), dict(result.seconds), arguments)
    return True


def _check_outputs(arguments: argparse.Namespace, options: Options) -> None:
    from pagekin.engine.files.output import check_output

    check_count("sample", arguments.sample)
    check_output(arguments.output)
    check_output(arguments.templates)
    check_output(arguments.stats, (".json",))
    if arguments.report:
        from pagekin.engine.report.page import check_report

        check_report(arguments.report)
    if arguments.save:
        from pagekin.engine.templates.saved.making import check_savable

        check_savable(options)


def _write_stats(result: "Result", summary: "Summary", seconds: dict[str, float], path: str) -> None:
    import json

    from pagekin.engine.files.output import write_text

    counts = {"pages": summary.pages, "distinct": summary.distinct, "clusters": len(result.sizes)}
    method = {"threshold": result.threshold, "backend": result.backend, "solver": result.solver}
    write_text(
        json.dumps({**counts, **method, "seconds": seconds, "work": result.work}, indent=1) + "\n", path
    )


def _say_doubts(doubtful: Sequence[int], arguments: argparse.Namespace) -> None:
    named, more = ", ".join(map(str, doubtful[:CLUSTERS_SHOWN])), len(doubtful) - CLUSTERS_SHOWN
    say()
    say(
        f"May hold two page types: cluster{'s' * (len(doubtful) > 1)} {named}"
        + f" and {more:,} more" * (more > 0)
    )
    # The crawl is not named, as its address may hold a password.
    command = f"pagekin templates split {shlex.quote(arguments.save or 'DIR')} {doubtful[0]} CRAWL"
    say(f"To split one{'' if arguments.save else ', cluster with --save DIR and run'}: {command}")


def _summarise(
    result: "Result", summary: "Summary", seconds: dict[str, float], arguments: argparse.Namespace
) -> None:
    sizes = result.sizes.tolist()
    families = f" of {summary.families:,} famil{'y' if summary.families == 1 else 'ies'}"
    say(
        f"{counted(summary.pages, 'page')}: {sum(sizes):,} in {counted(len(sizes), 'cluster')}"
        f"{families * (summary.families < len(sizes))}, {summary.unclustered:,} in none"
    )
    if summary.noted:
        say("Not content: " + ", ".join(counted(count, NOUNS[note]) for note, count in summary.noted.items()))
    if sizes:
        say()
        columns: dict[str, Sequence[object]] = {"cluster": range(len(sizes))}
        if summary.families < len(sizes) and hasattr(result, "families"):
            columns["family"] = result.families[:CLUSTERS_SHOWN].tolist()
        columns |= {"pages": sizes, "representative": summary.examples}
        columns |= {"note": summary.notes} if any(summary.notes[:CLUSTERS_SHOWN]) else {}
        show_table(list(columns), zip(*(column[:CLUSTERS_SHOWN] for column in columns.values()), strict=True))
        if len(sizes) > CLUSTERS_SHOWN:
            say(f"... and {len(sizes) - CLUSTERS_SHOWN:,} more")
    if summary.doubtful:
        _say_doubts(summary.doubtful, arguments)
    say()
    say(f"Method: {summary.method}")
    say(f"Back end: {result.backend}")
    say("Time: " + ", ".join(f"{name} {taken:.2f} s" for name, taken in seconds.items()))
