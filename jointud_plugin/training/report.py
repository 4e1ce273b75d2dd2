"""A run's `report.html`: loss and accuracy by epoch."""

from pathlib import Path

from matplotlib.ticker import MaxNLocator

from jointud_plugin.reports.pages import Figures, plot, write_page
from jointud_plugin.training.history import read_history
from jointud_plugin.training.progress import task_losses, task_scores


def write_training_report(run: Path) -> None:
    """Write the report from the metrics that the trainer left in the folder `run`."""
    history = read_history(run)
    best = history[-1]["best_epoch"] or 0

    def curves(titles: dict[str, str]) -> Figures:
        figures: Figures = {}
        for name, title in titles.items():
            keys = {"train": f"training_{name}", "dev": f"validation_{name}"}
            if not any(key in history[-1] for key in keys.values()):
                continue
            with plot(figures, title) as axes:
                for colour, (label, key) in enumerate(keys.items()):
                    points = [(e, m[key]) for e, m in enumerate(history, 1) if key in m]
                    if points:
                        axes.plot(*zip(*points, strict=True), ".-", color=f"C{colour}", label=label)
                axes.axvline(best + 1, color="grey", linestyle=":")
                axes.xaxis.set_major_locator(MaxNLocator(integer=True))
                axes.set_xlabel("epoch")
                axes.legend()
        return figures

    scores = task_scores(history[best], "validation_")
    losses = {f"{task}_loss": f"{task} loss" for task in task_losses(history[-1])}
    write_page(
        run / "report.html",
        "training.html",
        title=f"Training: {run.name}",
        best_epoch=best + 1,
        epochs=len(history),
        scores=scores,
        accuracies=curves({name: f"{name} (%)" for name in scores}),
        losses=curves({"loss": "total loss"} | losses),
        config=(run / "config.json").read_text("utf-8"),
    )
