"""The `cluster` command."""

import gc
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from segmenter.cli.flags import FORCE_FLAG, number_option
from segmenter.cli.terminal import progress_bar, tell
from segmenter.clustering.parameters import (
    ASSIGNMENTS,
    COMPONENTS,
    HEADER_ROW,
    MAX_ITER,
    MERGE_DISTANCE,
    MIN_CLUSTER_SIZE,
    TOL,
    ClusterSettings,
    default_kernel,
)
from segmenter.core.runtime.memory import share_one_heap
from segmenter.errors import MissingExtraError, SettingError
from segmenter.settings import KERNELS, THREADS

_EXAMPLES = """\b
Examples:
  segmenter cluster points.csv -o clusters.csv
  segmenter cluster points.csv -o clusters.csv --bandwidth 1.5 --plot plot.png --paths
  segmenter cluster iris.csv -o clusters.csv --kernel gaussian --truth species
  segmenter cluster digits.csv.gz -o clusters.csv --truth last --components 10
"""
_FILE = click.Path(path_type=Path, readable=False)


def _bandwidth(_: click.Context, __: click.Parameter, text: str | None) -> object:
    if text is None or text.lower() == "auto":
        return None
    try:
        numbers = [int(part) if part.isdecimal() else float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if not numbers or not all(0 < number < float("inf") for number in numbers):
        raise SettingError(
            f"--bandwidth must be a number above 0, or several with commas between, not {text!r}."
        )
    return numbers if len(numbers) > 1 else float(text)


def _separator(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text or "", text)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise SettingError(f"--separator must be one character, 'tab' or 'space', not {text!r}.")
    return separator


def _encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        "".encode(name or "utf-8")
    except (LookupError, ValueError) as error:
        raise SettingError(f"--encoding: {name!r} is not a known encoding.") from error
    return name


@click.command("cluster", epilog=_EXAMPLES, short_help="Cluster the rows of a table of numbers.")
@click.argument("table", type=_FILE)
@click.option(
    "-o",
    "--output",
    metavar="OUT.csv",
    type=_FILE,
    required=True,
    help="The table's rows, in order, with a `cluster` column.",
)
@click.option(
    "--bandwidth",
    metavar="H",
    callback=_bandwidth,
    help="The window's radius in the columns' units, or one for each column: 2.5,300. "
    "Larger values give fewer clusters.  [default: auto, the most stable]",
)
@click.option(
    "--kernel",
    type=click.Choice(KERNELS, case_sensitive=False),
    help="Flat weighs all points in the window alike; Gaussian favours near ones.  "
    "[default: flat with a --bandwidth, else gaussian]",
)
@click.option("--rescale", is_flag=True, help="Divide each column by its spread first.")
@click.option("--decorrelate", is_flag=True, help="Rescale, and make slanted clusters round.")
@number_option(MIN_CLUSTER_SIZE, "N")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Don't cluster on this column.")
@click.option("--use", metavar="COLUMN", multiple=True, help="Cluster only on the columns given.")
@click.option("--truth", metavar="COLUMN", help="Compare the clusters with these known classes.")
@number_option(COMPONENTS, "K")
@click.option("--plot", metavar="FILE", type=_FILE, help="Draw the clusters: .png, .svg or .pdf.")
@click.option("--paths", is_flag=True, help="Draw the points' paths to their modes on the plot.")
@click.option("--centers", "--centres", metavar="FILE", type=_FILE, help="Save the centres.")
@click.option("--shifted", metavar="FILE", type=_FILE, help="Save where each point's climb ended.")
@number_option(TOL, "T", f"{ClusterSettings.tol:g}")
@number_option(MERGE_DISTANCE, "D", f"{ClusterSettings.merge_distance:g}")
@number_option(MAX_ITER, "N", str(ClusterSettings.max_iter))
@click.option(
    "--assign-labels",
    type=click.Choice(ASSIGNMENTS, case_sensitive=False),
    help="By the mode that a point climbs to, or by the nearest centre.  [default: mode]",
)
@click.option("--exact", is_flag=True, help="Take no shortcuts on large tables. Much slower.")
@number_option(THREADS, "N")
@number_option(HEADER_ROW, "N", "found")
@click.option(
    "--separator", metavar="CHAR", callback=_separator, help="Between cells.  [default: found]"
)
@click.option(
    "--decimal",
    type=click.Choice(["point", "comma"], case_sensitive=False),
    help="The decimal mark.  [default: found]",
)
@click.option(
    "--encoding", metavar="NAME", callback=_encoding, help="Such as cp1251.  [default: found]"
)
@FORCE_FLAG
@click.option("-q", "--quiet", is_flag=True, help="Print only errors and warnings.")
def command(threads: int | None, decimal: str | None, quiet: bool, **flags: Any) -> None:
    """Cluster the rows of a CSV or TSV table, gzipped or not, by mean shift.

    Columns of numbers are clustered on, and the others are carried through. A COLUMN is a name,
    a number from 1, or `last`. --ignore and --use can be repeated.
    """
    if not all(map(find_spec, ("chardet", "matplotlib", "polars", "sklearn"))):
        raise MissingExtraError.of("Clustering a table", "points")
    given = {field.name: flags.pop(field.name, None) for field in fields(ClusterSettings)}
    given["kernel"] = given["kernel"] or default_kernel(is_automatic=given["bandwidth"] is None)
    settings = ClusterSettings(
        **{name: value for name, value in given.items() if value is not None}
    )
    with progress_bar(flags["table"].name) as progress:
        share_one_heap()
        gc.disable()  # it would go through the libraries' many lasting objects again and again
        try:
            from segmenter.core.runtime.threads import pool_for
            from segmenter.tables.running import TableFlags, cluster_table
        finally:
            gc.freeze()
            gc.enable()

        files = TableFlags(decimal=decimal and {"point": ".", "comma": ","}[decimal], **flags)
        report = cluster_table(files, settings, pool_for(threads, progress))
    for line in report.warnings if quiet else report.lines:
        tell(line, err=quiet)
