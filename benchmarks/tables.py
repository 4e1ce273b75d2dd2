"""Rewrites the accuracy tables and the chart of docs/results.md from docs/results.tsv."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure
from results import ROOT, TABLE, Row, read_table

from jointud_plugin.ud.files import write_text

PAGE, CHART = ROOT / "docs/results.md", ROOT / "docs/accuracy-speed.svg"
METRICS = ("UPOS", "UFeats", "Lemmas", "LAS", "MLAS", "BLEX")
PARTIAL = ("ar_padt", "fi_ftb", "fi_tdt", "sv_talbanken")
"""Their rows are from a part of the training data, so no published score compares with them."""
NO_FEATURES = ("ko_gsd", "fr_spoken")
"""Nearly all their FEATS are `_`, so a share of errors there says nothing."""
OTHERS = {
    "udpipe1": "UDPipe",
    "conll18-best": "Best of CoNLL 2018",
    "udpipe2": "UDPipe 2",
    "stanza": "Stanza",
}
CHARTED = "sv_lines"
SPEED_ROWS = {"udpipe1": "UDPipe, raw text"} | {
    name: f"{name}, raw text" for name in ("fast", "joint", "joint+taught", "accurate")
}
"""For each point of the chart, the row of the page that has its speed."""


def comparable(rows: list[Row], kind: str) -> dict[tuple[str, str], dict[str, Row]]:
    """By release and treebank, and then by system, the rows for a treebank's own test set."""
    grouped: dict[tuple[str, str], dict[str, Row]] = {}
    for row in rows:
        code = row["treebank"]
        if row["input"] == kind and code not in PARTIAL and row.get("test", code) == code:
            grouped.setdefault((row["ud"], code), {})[row.get("experiment") or row["system"]] = row
    return grouped


def accuracy(ours: list[Row], published: list[Row]) -> Iterator[str]:
    """From raw text: each model of ours, and the others on the same release."""
    yield f"| Treebank | System | {' | '.join(METRICS)} |\n|---|---|{'--:|' * len(METRICS)}"
    theirs = comparable(published, "raw")
    for (release, code), systems in comparable(ours, "raw").items():
        named = {f"`{name}`": row for name, row in systems.items() if not name.startswith("paper")}
        others = {
            OTHERS[name]: row for name, row in theirs[release, code].items() if name in OTHERS
        }
        for place, (name, row) in enumerate((named | others).items() if named else ()):
            label = "" if place else f"{code}, UD {release}"
            yield f"| {label} | {name} | {' | '.join(row[metric] for metric in METRICS)} |"


def fewer_errors(ours: list[Row], published: list[Row]) -> Iterator[str]:
    """For each small model, the mean share of UDPipe's tagging errors that it does not make."""
    theirs = comparable(published, "raw")
    for experiment in ("fast", "fast+taught", "joint", "joint+taught"):
        shares: dict[str, list[float]] = {}
        for (release, code), systems in comparable(ours, "raw").items():
            if (row := systems.get(experiment)) and (
                udpipe := theirs[release, code].get("udpipe1")
            ):
                metrics = [m for m in METRICS[:3] if m != "UFeats" or code not in NO_FEATURES]
                shares[code] = [
                    1 - (100 - float(row[m])) / (100 - float(udpipe[m])) for m in metrics
                ]
        if shares:
            overall = mean(share for cells in shares.values() for share in cells)
            yield f"- `{experiment}`: {overall:.0%} fewer, on {', '.join(shares)}."


def teaching(ours: list[Row], published: list[Row]) -> Iterator[str]:
    """How far taught `joint` gets towards its teacher, and where it beats CoNLL 2018."""
    yield "| Taught `joint` | Share of the LAS gap to `accurate` | Not above CoNLL 2018's best in |"
    yield "|---|--:|---|"
    theirs = comparable(published, "raw")
    for (release, code), systems in comparable(ours, "raw").items():
        rows = [systems[name] for name in ("joint", "joint+taught", "accurate") if name in systems]
        if len(rows) == 3 and (best := theirs[release, code].get("conll18-best")):
            untaught, taught, teacher = (float(row["LAS"]) for row in rows)
            lost = [m for m in METRICS if float(systems["joint+taught"][m]) <= float(best[m])]
            share = (taught - untaught) / (teacher - untaught)
            yield f"| {code} | {share:.0%} | {', '.join(lost) or 'none of the six'} |"


def reproduction(ours: list[Row], published: list[Row]) -> Iterator[str]:
    """The paper's model with vectors and gold tokens, beside the paper's from raw text."""
    yield "| Treebank | Ours | The paper |\n|---|---|---|"
    theirs = comparable(published, "raw")
    for key, systems in comparable(ours, "gold").items():
        if "paper+vectors" in systems:
            rows = systems["paper+vectors"], theirs[key]["paper"]
            cells = (", ".join(row[metric] for metric in METRICS[:3]) for row in rows)
            yield f"| {key[1]} | {' | '.join(cells)} |"


def draw_chart(rows: list[Row], page: str) -> None:
    """Speeds are read from the page's own table, so that each stands in one place."""
    figure = Figure(figsize=(6.4, 3.0), layout="constrained")
    axes, systems = figure.subplots(), comparable(rows, "raw")["2.2", CHARTED]
    for system, name in SPEED_ROWS.items():
        speed = re.search(rf"(?m)^\| {re.escape(name)} \|[^|]*\|[^|]*\| ([\d,]+) ", page)
        if speed and (row := systems.get(system)):
            point = int(speed[1].replace(",", "")), mean(float(row[m]) for m in METRICS[:3])
            axes.plot(*point, "o", color="grey" if system in OTHERS else "C0")
            label = OTHERS.get(system, system) + (
                f", LAS {row['LAS']}" if row["LAS"] != "-" else ""
            )
            offset = (0, -14) if system == "joint" else (0, 6)
            axes.annotate(label, point, offset, textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Words a second, one core", ylabel="Mean of UPOS, UFeats, Lemmas")
    axes.set_title("Swedish-LinES, from raw text", fontsize=10)
    axes.margins(0.18)
    figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def main() -> None:
    """Replace what stands between the page's marks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("published", nargs="+", type=Path, help="TSVs of others' scores")
    published = [row for path in parser.parse_args().published for row in read_table(path)]
    ours, page = read_table(TABLE), PAGE.read_text("utf-8")
    for part in (accuracy, fewer_errors, teaching, reproduction):
        before, start, rest = page.partition(f"<!-- {part.__name__} -->\n")
        lines = "\n".join(part(ours, published))
        page = f"{before}{start}{lines}\n{rest[rest.index('<!-- end -->') :]}"
    write_text(PAGE, [page])
    draw_chart(ours + published, page)


if __name__ == "__main__":
    main()
