"""Rewrites the accuracy tables and the chart of docs/results.md from docs/results.tsv."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure
from results import EXPERIMENTS, ROOT, Row, read_table

from jointud_plugin.ud.files import write_text

PAGE, CHART = ROOT / "docs/results.md", ROOT / "docs/accuracy-speed.svg"
METRICS = ("UPOS", "UFeats", "Lemmas", "LAS", "MLAS", "BLEX")
PARTIAL = ("ar_padt", "fi_ftb", "fi_tdt", "sv_talbanken")
NO_FEATURES = ("ko_gsd", "fr_spoken")
"""Nearly all their FEATS are `_`, so a share of errors there says nothing."""
OTHERS = {
    "paper": "The paper",
    "udpipe1": "UDPipe",
    "conll18-best": "Best of CoNLL 2018",
    "trankit-large": "Trankit large",
}
CHARTED = "sv_lines"
SPEED_ROWS = {
    "fast": "fast",
    "joint": "joint",
    "accurate": "accurate, no start-up",
    "udpipe1": "UDPipe tagger",
}


def by_treebank(rows: list[Row], system: str, kind: str) -> dict[str, Row]:
    own = (r for r in rows if r.get("experiment", r.get("system")) == system and r["input"] == kind)
    return {row["treebank"]: row for row in own}


def table(ours: list[Row], published: list[Row], kind: str) -> Iterator[str]:
    yield f"| Treebank | System | {' | '.join(METRICS)} |\n|---|---|{'--:|' * len(METRICS)}"
    for code in sorted({row["treebank"] for row in ours if row["input"] == kind}):
        label = code + " †" * (code in PARTIAL)
        for system in EXPERIMENTS:
            if row := by_treebank(ours, system, kind).get(code):
                name = f"`{system}`" + " ‡" * (system == "paper")
                yield f"| {label} | {name} | {' | '.join(row[metric] for metric in METRICS)} |"
                label = ""
        for system, name in OTHERS.items():
            if row := by_treebank(published, system, kind).get(code):
                version = "" if row["ud"] == "2.2" else f" (UD {row['ud']})"
                yield f"| | {name}{version} | {' | '.join(row[metric] for metric in METRICS)} |"


def cells(
    ours: dict[str, Row], theirs: dict[str, Row], metrics: tuple[str, ...]
) -> list[tuple[str, str, float, float]]:
    """Treebank, metric and both scores, wherever the two can be compared."""
    return [
        (code, metric, float(row[metric]), float(theirs[code][metric]))
        for code, row in ours.items()
        for metric in metrics
        if code not in PARTIAL and "-" not in (row[metric], theirs[code][metric])
    ]


def summary(ours: list[Row], published: list[Row]) -> Iterator[str]:
    def losses(found: list[tuple[str, str, float, float]]) -> str:
        return ", ".join(f"{code} {metric}" for code, metric, a, b in found if a <= b) or "none"

    def count(found: list[tuple[str, str, float, float]]) -> int:
        return len({code for code, *_ in found})

    udpipe, best = (
        by_treebank(published, "udpipe1", "gold"),
        by_treebank(published, "conll18-best", "raw"),
    )
    found = cells(by_treebank(ours, "fast", "gold"), udpipe, METRICS[:3])
    if found := [cell for cell in found if not (cell[0] in NO_FEATURES and cell[1] == "UFeats")]:
        fewer = mean((a - b) / (100 - b) for *_, a, b in found)
        yield (
            f"- `fast`, gold tokens, {count(found)} treebanks: {fewer:.1%} fewer errors than "
            f"UDPipe in UPOS, UFeats and Lemmas. Cells lost: {losses(found)}."
        )
    if found := cells(by_treebank(ours, "joint", "gold"), udpipe, ("LAS",)):
        gains = [a - b for *_, a, b in found]
        yield (
            f"- `joint`, gold tokens, {count(found)} treebanks: {mean(gains):.1f} LAS above UDPipe "
            f"on average, and at least {min(gains):.1f}."
        )
    if found := cells(by_treebank(ours, "accurate", "raw"), best, METRICS):
        yield (
            f"- `accurate`, raw text, {count(found)} treebanks: above the best of CoNLL 2018 in "
            f"{sum(a > b for *_, a, b in found)} of {len(found)} cells. Lost: {losses(found)}."
        )


def reproduction(ours: list[Row], published: list[Row]) -> Iterator[str]:
    """Our `paper` less the paper's own figure, from raw text."""
    mine, theirs = (by_treebank(rows, "paper", "raw") for rows in (ours, published))
    gaps = {(code, metric): a - b for code, metric, a, b in cells(mine, theirs, METRICS)}
    yield f"| Treebank | {' | '.join(METRICS)} |\n|---|{'--:|' * len(METRICS)}"
    for code in sorted({code for code, _ in gaps}):
        found = (f"{gaps[code, m]:+.2f}" if (code, m) in gaps else "-" for m in METRICS)
        yield f"| {code} | {' | '.join(found)} |"


def draw_chart(rows: list[Row], page: str) -> None:
    """Speeds are read from the page's first speed table, so that each stands in one place."""
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    for system, name in SPEED_ROWS.items():
        speed = re.search(rf"(?m)^\| {name} \|[^|]*\|[^|]*\| ([\d,]+) ", page)
        if speed and (row := by_treebank(rows, system, "gold").get(CHARTED)):
            point = (
                int(speed[1].replace(",", "")),
                mean(float(row[metric]) for metric in METRICS[:3]),
            )
            axes.plot(*point, "o", color="grey" if system in OTHERS else "C0")
            axes.annotate(
                OTHERS.get(system, system), point, (0, 6), textcoords="offset points", ha="center"
            )
    axes.set(xscale="log", xlabel="Words a second, one core", ylabel="Mean of UPOS, UFeats, Lemmas")
    axes.margins(0.15)
    figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "published", type=Path, help="a TSV of system, ud, input, treebank and scores"
    )
    ours, published = (
        read_table(ROOT / "docs/results.tsv"),
        read_table(parser.parse_args().published),
    )
    page = PAGE.read_text("utf-8")
    parts = {
        "summary": summary(ours, published),
        "reproduction": reproduction(ours, published),
        **{k: table(ours, published, k) for k in ("gold", "raw")},
    }
    for name, lines in parts.items():
        before, start, rest = page.partition(f"<!-- {name} -->\n")
        page = before + start + "\n".join(lines) + "\n" + rest[rest.index("<!-- end -->") :]
    write_text(PAGE, [page])
    draw_chart(ours + published, page)


if __name__ == "__main__":
    main()
