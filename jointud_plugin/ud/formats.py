"""The kinds of input that can be annotated."""

from jointud_plugin.ud.files import PathLike

TEXT_FORMATS = ("text", "lines", "tokens")
FORMATS = ("conllu", *TEXT_FORMATS)


def format_of(path: PathLike) -> str:
    """Anything but `.txt` is taken for CoNLL-U, whose reader refuses other text by line."""
    return "text" if str(path).lower().removesuffix(".gz").endswith(".txt") else "conllu"
