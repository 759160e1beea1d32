"""An evaluation as a picture."""

from typing import IO

import polars as pl

from kgneg.errors import import_extra

FORMATS = ("png", "svg", "pdf")


def write(methods: pl.DataFrame, calibration: pl.DataFrame, form: str, file: IO[bytes]) -> None:
    figure = import_extra("matplotlib.figure", "plot").Figure(
        figsize=(10, 4.2), layout="constrained"
    )
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))

    names = [
        f"{name}\nmean frequency {share:.2f}"
        for name, share in methods["method", "mean_frequency"].iter_rows()
    ]
    bars = left.barh(names, 100 * methods["false_rate"], color=["0.7", "0.7", "tab:blue"])
    left.bar_label(bars, fmt="%.1f%%", padding=4)
    left.set(title="False negations", xlabel="% of negations that a hidden fact contradicts")
    left.invert_yaxis()
    left.margins(x=0.12)

    right.plot([0, 1], [0, 1], color="0.7", linestyle="--")
    sizes = 15 + 400 * calibration["negations"] / calibration["negations"].sum()
    right.scatter(calibration["confidence"], calibration["correct"], s=sizes, clip_on=False)
    right.set(title="Calibration", xlabel="confidence", ylabel="share not contradicted")
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, format=form, dpi=150)
