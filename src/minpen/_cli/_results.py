"""The two ends of `minpen segment`: what a worker makes of a sample, and the files that take it."""

from __future__ import annotations

import io
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from minpen._changepoints.segment import segment
from minpen._cli import UsageError, explain
from minpen._errors import OptionError
from minpen._files.output import DPI, figure_format, open_output
from minpen._files.writing import PLAIN_FORMATS, as_delimited
from minpen._genomes.certainty import short_events
from minpen._genomes.genome import Genome
from minpen._genomes.write import lacks_log2
from minpen._json import to_json
from minpen._pipeline import PER_SAMPLE, Plan, as_genome, with_chromosome
from minpen._report import sample_report, set_aside_note, whole_report
from minpen._samples import Sample
from minpen._series import Series

_drawing = threading.Lock()  # matplotlib is not thread-safe.


class Rendered(NamedTuple):
    """Small, so that a cohort's bins never gather in one place."""

    header: bytes
    rows: bytes
    report: bytes
    plot: bytes
    notes: list[str]
    events: tuple[bytes, list[tuple[float, bytes]]]  # a header, and each line with its strength
    strip: dict[str, Any]  # its row of a heat map


class Job(NamedTuple):
    options: dict[str, Any]
    format: str
    paths: dict[str, str]
    zoom: str | None
    progress: bool

    def run(self, plan: Plan, sample: Sample, source: str, *, workers: int | None = None) -> Rendered:
        """Only a lone sample is given `workers`."""
        # Row numbers may stand in for positions only if no other column could have held the real ones.
        if isinstance(sample, Series) and self.format not in PLAIN_FORMATS and not sample.is_only_column:
            problem = f".{self.format} needs chromosomes; name their column with"
            raise OptionError(problem, "columns", {"chromosome": "NAME"})
        alone: dict[str, Any] = {} if workers is None else {"workers": workers, "progress": self.progress}
        found = plan.segment(sample, partial(segment, **self.options, **alone))
        sample = found._bins if isinstance(found, Genome) else sample
        if isinstance(sample, Series) and self.format in PLAIN_FORMATS:
            table = found.segments.drop(["sample"] * bool(alone)).rename({"bins": "points"})
            header, rows = as_delimited(table, self.format)
        else:
            header, rows = as_genome(sample, found)._render(self.format)
        notes = [set_aside_note(sample, found)]
        if self.format == "seg" and lacks_log2(sample):
            notes.append("the means are in the input's units; for log2 ratios, as GISTIC needs, give --scale")
        report = to_json(sample_report(sample, found, source)) if "report" in self.paths else b""
        plot, strip, path = b"", {}, self.paths.get("plot")
        if path and (alone or PER_SAMPLE in path):
            plot = _draw(
                partial(found.plot, region=self.zoom) if isinstance(found, Genome) else found.fit.plot, path
            )
        elif path:
            strip = with_chromosome(found.segments).to_dict(as_series=False) | {"is_log2": bool(sample.scale)}
        events = (
            _events(as_genome(sample, found), self.paths["outliers"])
            if "outliers" in self.paths
            else (b"", [])
        )
        choice = [f"{source.removesuffix(f', sample {sample.sample}')}: {sample.note}"] * bool(sample.note)
        return Rendered(
            header, rows, report, plot, choice + [f"{source}: {n}" for n in notes if n], events, strip
        )


def _events(genome: Genome, path: str) -> tuple[bytes, list[tuple[float, bytes]]]:
    means = genome.segments["mean"].to_numpy()
    table = short_events(genome._bins, genome._outlier_rows(), genome._bounds, means, genome._reference)
    header, rows = as_delimited(
        table, "csv" if path.lower().removesuffix(".gz").endswith(".csv") else "tsv", ".4g"
    )
    return header, list(zip(table["score"].abs(), rows.splitlines(keepends=True), strict=True))


def _draw(plot: Callable[[], Any], path: str) -> bytes:
    import matplotlib.pyplot as plt

    picture = io.BytesIO()
    with _drawing:
        plt.switch_backend("agg")
        figure = plot()
        figure.savefig(picture, format=figure_format(path), dpi=DPI)
        plt.close(figure)
    return picture.getvalue()


class _NothingToWrite(Exception):
    pass


class Destinations:
    """`paths` has one for the rows, and may have one for the report, the plot and the outliers."""

    def __init__(self, paths: dict[str, str], inputs: Sequence[str], settings: dict[str, Any]) -> None:
        self.failures: list[dict[str, str]] = []
        self._paths, self._settings = paths, settings
        self._protected = {_identity(path) for path in inputs} - {None}
        self._results: dict[str, Rendered] = {}

    @contextmanager
    def open(self) -> Iterator[None]:
        """Shared files open at once, so that a bad path fails before the work, and appear at the end."""
        shared = {kind: path for kind, path in self._paths.items() if PER_SAMPLE not in path}
        for path in shared.values():
            if _identity(path) in self._protected:
                raise UsageError(f"{path} is an input, and would be overwritten")
        with suppress(_NothingToWrite), ExitStack() as stack:
            files = {kind: stack.enter_context(open_output(path)) for kind, path in shared.items()}
            yield
            if not self._results:
                raise _NothingToWrite
            for kind, file in files.items():
                file.write(self._content(kind, self._results, self.failures))

    def add(self, sample: str, result: Rendered) -> str | None:
        """Writes a sample's own files and keeps the rest for the shared ones, or says why not."""
        if (
            PER_SAMPLE not in self._paths["rows"]
            and next(iter(self._results.values()), result).header != result.header
        ):
            return "its table has other columns than those before it"
        own = [kind for kind, path in self._paths.items() if PER_SAMPLE in path]
        try:
            for kind in own:
                self._write_own(self._paths[kind], sample, self._content(kind, {sample: result}, []))
        except (OSError, ValueError) as error:
            return explain(error)
        self._results[sample] = result._replace(**{kind: b"" for kind in own if kind != "outliers"})  # type: ignore[arg-type]
        return None

    def _content(self, kind: str, samples: dict[str, Rendered], failures: list[dict[str, str]]) -> bytes:
        first, *_ = results = list(samples.values())
        if kind == "rows":
            return first.header + b"".join(result.rows for result in results)
        if kind == "report":
            return (
                to_json(whole_report(self._settings, [result.report for result in results], failures)) + b"\n"
            )
        if kind == "outliers":
            events = sorted(
                (event for result in results for event in result.events[1]), key=lambda e: (-e[0], e[1])
            )
            return first.events[0] + b"".join(line for _, line in events)
        if first.plot:
            return first.plot
        from minpen._plots.cohort import plot_cohort

        strips = {name: result.strip for name, result in samples.items()}
        return _draw(partial(plot_cohort, strips, first.strip["is_log2"]), self._paths["plot"])

    def _write_own(self, template: str, sample: str, content: bytes) -> None:
        path = template.replace(PER_SAMPLE, re.sub(r"[/\\\x00-\x1f]|^\.", "_", sample))
        if _identity(path) in self._protected:
            raise ValueError(f"{path} is an input or another sample's result, and would be overwritten")
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open_output(path) as file:
            file.write(content)
        self._protected |= {_identity(path)} - {None}


def _identity(path: str) -> object:
    """The same for all names of one regular file."""
    return (os.stat(path).st_dev, os.stat(path).st_ino) if os.path.isfile(path) else None
