"""Filling a template, with every value escaped, and figures that need no other file."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import jinja2

from jointud_plugin.ud.files import PathLike, write_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # The browser's fonts cover more scripts.
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("jointud_plugin", "reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.filters["score"] = lambda value: "n/a" if value is None else f"{value:.2f}"

Figures = dict[str, str]
"""Images as `data:` addresses, by title."""


@contextmanager
def plot(figures: Figures, title: str, width: float = 4.0) -> Iterator[Axes]:
    """Add what is drawn on the axes to `figures`."""
    import matplotlib  # Slow to import, and not every page has figures.
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, 2.8), layout="constrained")
        axes = figure.subplots()
        axes.set_title(title)
        yield axes
        figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None})
    figures[title] = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


def write_page(path: PathLike, template: str, **values: Any) -> None:
    """Fill one of this folder's templates with `values`, and write the page to `path`."""
    write_text(path, _TEMPLATES.get_template(template).generate(**values))
