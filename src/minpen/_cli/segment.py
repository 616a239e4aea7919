"""`minpen segment`: its arguments, and where each result goes."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import asdict, replace
from typing import Any

from minpen._arrays import as_count, as_positive
from minpen._changepoints.losses import LOSSES
from minpen._cli import UsageError, report
from minpen._cli._executors import dask_cluster, forked_processes
from minpen._cli._paths import check_distinct, plot_format
from minpen._cli._results import PER_SAMPLE, Destinations, Job
from minpen.genomics._cohort import Cohort, Failure
from minpen.genomics._columns import ROLES
from minpen.genomics._genome import SCALES
from minpen.genomics._read import Reading
from minpen.genomics._write import FORMATS, ONE_SAMPLE, choose_format


def _checked(parse: Callable[[str], Any], check: Callable[..., Any], **how: bool) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            return check(parse(text), "it", **how)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


_COUNT = _checked(int, as_count)
_NOT_NEGATIVE = _checked(float, as_positive, or_zero=True)

# Each of these goes to `minpen.segment` under its own name, and only if the user gives it.
METHOD_OPTIONS: dict[str, dict[str, Any]] = {
    "loss": {"type": str.lower, "choices": tuple(LOSSES), "help": "what may change (default: gaussian)"},
    "factor": {"type": _checked(float, as_positive), "help": "above 2 gives fewer changes (default: 2)"},
    "noise": {
        "choices": ("auto", "iid"),
        "help": "iid is the textbook method, with no outliers (default: auto)",
    },
    "penalty": {"type": _NOT_NEGATIVE, "help": "a fixed cost per change, in place of the calibration"},
    "n_segments": {"type": _COUNT, "metavar": "N", "help": "exactly this many segments per sample"},
    "min_size": {"type": _COUNT, "metavar": "N", "help": "the fewest bins in a segment (default: 1)"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="FILE",
        help=".cnr, GATK copy ratios, BED, bedGraph, wig, bigWig, .cn, .igv, CSV, TSV or one column of "
        "numbers; plain or gzip; - for standard input",
    )
    add = parser.add_argument_group("input").add_argument
    add("--scale", choices=SCALES, help="what the values are; means are then written as log2 ratios")
    add(
        "--column",
        action="append",
        default=[],
        metavar="[ROLE=]NAME",
        help=f"the column of values, by name or number, or that of a role: {', '.join(ROLES)}; repeatable",
    )
    add("--joint", action="store_true", help="segment the columns of a plain table together, as channels")
    add("--drop-low-coverage", action="store_true", help="skip bins of zero depth, or log2 below -15")
    add("--sample", metavar="NAME", help="the sample's name (default: from the file)")

    add = parser.add_argument_group(
        "output", f"A path with {PER_SAMPLE} gives one file per sample."
    ).add_argument
    add("-o", "--output", default="-", metavar="PATH", help="the segments (default: print a table)")
    add("--format", choices=FORMATS, help="(default: from the output's extension)")
    add("--report", metavar="PATH", help="JSON with the settings, calibration, evidence and bins set aside")
    add("--plot", metavar="PATH", help="a picture, such as .png, .pdf or .svg")
    add("-q", "--quiet", action="store_true", help="no progress bar or notes")

    add = parser.add_argument_group("method").add_argument
    for name, settings in METHOD_OPTIONS.items():
        add(f"--{name.replace('_', '-')}", **settings)
    add(
        "--max-gap",
        type=_NOT_NEGATIVE,
        metavar="BASES",
        help="never cross a wider gap (default: 2e6 or more)",
    )

    add = parser.add_argument_group("cohorts").add_mutually_exclusive_group().add_argument
    add("-p", "--workers", type=_COUNT, default=1, metavar="N", help="the cores to use (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster whose workers can read the files")


def run(args: argparse.Namespace) -> int:
    options = {name: value for name in METHOD_OPTIONS if (value := getattr(args, name)) is not None}
    try:
        format = choose_format(args.output, args.format)
    except ValueError as error:
        raise UsageError(error) from None
    _check_usage(args)
    reading = Reading(_columns(args.column), args.scale, args.drop_low_coverage, args.sample, args.joint)
    job = Job(args.max_gap, options, format, bool(args.report), plot_format(args.plot))
    settings = {**job.settings(), **asdict(reading)}
    del settings["annotations"]

    with ExitStack() as stack:
        results = stack.enter_context(
            Destinations(args.output, args.report, args.plot, args.inputs, settings)
        )
        workers = stack.enter_context(_workers(args))
        cohort = Cohort(job, args.inputs, replace(reading, annotations=format == "cns"), workers)
        if len(cohort) > 1:
            _check_room(args, format)
        for outcomes in _with_progress(cohort, len(cohort), args.quiet):
            for outcome in outcomes:
                if failure := outcome if isinstance(outcome, Failure) else results.add(outcome):
                    results.failures.append(failure)
                    if args.debug:
                        print(failure.traceback, end="", file=sys.stderr)
                    report(failure)
    if not args.quiet:
        for note in results.notes:  # Last, so that a closed pipe stays quiet.
            report(note, "note")
    return 1 if results.failures else 0


def _columns(choices: list[str]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for choice in choices:
        role, equals, name = choice.partition("=")
        if not (equals and role in ROLES):
            role, name = "value", choice
        columns[role] = [*columns.get(role, []), name] if role == "value" else name
    return columns


def _check_usage(args: argparse.Namespace) -> None:
    if sum(value is not None for value in (args.factor, args.penalty, args.n_segments)) > 1:
        raise UsageError("give at most one of --factor, --penalty and --n-segments")
    if args.joint and (args.scale or args.drop_low_coverage):
        raise UsageError("--joint takes the values as they are, without --scale or --drop-low-coverage")
    if len(args.inputs) > 1:
        if "-" in args.inputs:
            raise UsageError("standard input must be the only input")
        if args.sample:
            raise UsageError("--sample names one sample, but there are several files")
    check_distinct(None, args.output, args.report, args.plot)


def _check_room(args: argparse.Namespace, format: str) -> None:
    if format in ONE_SAMPLE and PER_SAMPLE not in args.output:
        raise UsageError(f"a .{format} file holds one sample; use a path like -o 'out/{PER_SAMPLE}.{format}'")
    if args.plot and PER_SAMPLE not in args.plot:
        raise UsageError(f"a plot shows one sample; use a path like --plot 'out/{PER_SAMPLE}.png'")


def _workers(args: argparse.Namespace) -> AbstractContextManager[int | Executor]:
    if args.scheduler:
        return dask_cluster(args.scheduler)
    count = min(args.workers, len(args.inputs))
    if count > 1 and args.owns_process and sys.platform == "linux":
        return forked_processes(count)
    return nullcontext(args.workers)


def _with_progress(items: Iterable[Any], total: int, quiet: bool) -> Iterator[Any]:
    if quiet or total < 2 or not sys.stderr.isatty():
        yield from items
        return
    from tqdm import tqdm

    with tqdm(total=total, desc="segmenting", unit="") as bar:
        for item in items:
            bar.clear()  # The caller may print an error.
            yield item
            bar.update()
            bar.refresh()
