"""`minpen segment`: its arguments, and where each result goes."""

from __future__ import annotations

import argparse
import inspect
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from minpen._batch import Batch, Outcome
from minpen._changepoints.losses import LOSSES
from minpen._changepoints.segment import NOISES, segment
from minpen._cli import UsageError, explain, report
from minpen._cli._arguments import COUNT, NOT_NEGATIVE, POSITIVE, check_distinct, plot_format
from minpen._cli._executors import dask_cluster, forked_processes
from minpen._cli._results import PER_SAMPLE, Destinations, Job
from minpen._files.columns import ROLES, Reading
from minpen._files.formats import FORMATS as INPUT_FORMATS
from minpen._genomes.write import FORMATS, ONE_SAMPLE, choose_format
from minpen._pipeline import read_samples
from minpen._samples import SCALES

# Each of these goes to `minpen.segment` under its own name, and only if the user gives it.
METHOD_OPTIONS: dict[str, dict[str, Any]] = {
    "loss": {"type": str.lower, "choices": tuple(LOSSES), "help": "what may change (default: gaussian)"},
    "factor": {"type": POSITIVE, "help": "above 2 gives fewer changes (default: 2)"},
    "noise": {
        "choices": NOISES,
        "help": "iid is the plain slope heuristic, with no outliers (default: auto)",
    },
    "penalty": {"type": NOT_NEGATIVE, "help": "a fixed cost per change, in place of the calibration"},
    "n_segments": {"type": COUNT, "metavar": "N", "help": "exactly this many segments per sample"},
    "min_size": {"type": COUNT, "metavar": "N", "help": "the fewest bins in a segment (default: 1)"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = "a table of bins, a track or a series; plain or gzip; - for standard input"
    parser.add_argument("inputs", nargs="+", metavar="FILE", help=kinds)
    add = parser.add_argument_group("input").add_argument
    add(
        "--input-format",
        type=str.lower,
        choices=INPUT_FORMATS,
        help="(default: from its header or extension)",
    )
    add("--scale", choices=SCALES, help="what the values are; means are then written as log2 ratios")
    add(
        "--column",
        action="append",
        default=[],
        metavar="[ROLE=]NAME",
        help=f"the values' column, by name, number or pattern; or a role's: {', '.join(ROLES)}; repeatable",
    )
    add(
        "--all-columns",
        dest="column",
        action="append_const",
        const="*",
        help="each column of numbers is a sample",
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
    add("--max-gap", type=NOT_NEGATIVE, metavar="BASES", help="cut at wider gaps (default: at centromeres)")

    add = parser.add_argument_group("cohorts").add_mutually_exclusive_group().add_argument
    add("-p", "--workers", type=COUNT, default=1, metavar="N", help="the cores to use (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster whose workers can read the files")


def run(args: argparse.Namespace) -> int:
    options = {name: value for name in METHOD_OPTIONS if (value := getattr(args, name)) is not None}
    try:
        format = choose_format(args.output, args.format)
    except ValueError as unknown:
        raise UsageError(explain(unknown)) from None
    _check_usage(args)
    said = {
        name: getattr(args, name)
        for name in ("scale", "drop_low_coverage", "sample", "joint", "input_format", "decimal")
    }
    said["columns"] = _columns(args.column)
    reading = Reading(**said, needs_annotations=format == "cns", is_only_source=len(args.inputs) == 1)
    shows_progress = not args.quiet and sys.stderr.isatty()
    job = Job(options, args.max_gap, format, bool(args.report), plot_format(args.plot), shows_progress)
    defaults = {name: inspect.signature(segment).parameters[name].default for name in METHOD_OPTIONS}
    paths = {
        kind: path
        for kind, path in [("plot", args.plot), ("report", args.report), ("rows", args.output)]
        if path
    }
    results = Destinations(paths, args.inputs, {**defaults, **options, "max_gap": args.max_gap, **said})

    notes = []
    with results.open(), _workers(args) as workers:
        batch = Batch(partial(read_samples, reading), job.run, args.inputs, workers)
        if len(batch) > 1:
            _check_room(args, format)
        for source, sample, answer, error, traceback in _with_progress(batch, shows_progress):
            if problem := explain(error, with_file=False) if error else results.add(sample, answer):
                results.failures.append({"source": source, "error": problem})
                print(traceback * args.debug, end="", file=sys.stderr)
                report(f"{source}: {problem}")
            elif not args.quiet:
                notes += answer.notes
    for note in dict.fromkeys(notes):  # Last, so that a closed pipe stays quiet.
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


def _with_progress(batch: Batch, wanted: bool) -> Iterator[Outcome]:
    if not wanted or len(batch) < 2:
        yield from (outcome for outcomes in batch for outcome in outcomes)
        return
    from tqdm import tqdm

    with tqdm(total=len(batch), desc="segmenting", unit="") as bar:
        for outcomes in batch:
            bar.clear()  # The caller may print an error.
            yield from outcomes
            bar.update()
            bar.refresh()
