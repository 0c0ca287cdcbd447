"""The throughput rows as one picture."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from bench.rows import Row


def draw(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(8, 1.15 * len(rows)), layout="constrained")
    for row, (axes,) in zip(rows, figure.subplots(len(rows), squeeze=False), strict=True):
        colours = ["#1f6feb" if name == "planbus" else "#9aa4af" for name in row.rates]
        axes.bar_label(axes.barh(list(row.rates), list(row.rates.values()), color=colours), fmt="%.0f", padding=4)
        axes.set_title(row.measure, loc="left", fontsize=10, fontweight="bold")
        axes.set_xticks([])
        axes.set_ylim(2.5, -0.5)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "planbus"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
