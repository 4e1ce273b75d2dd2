"""The paper's eight casing features (§3.1, Table 2)."""

CASINGS = (
    "padding",
    "numeric",
    "mainly numeric",
    "all lower",
    "all upper",
    "initial upper",
    "contains digit",
    "other",
)


def casing(form: str) -> int:
    """The index in `CASINGS` of the first rule that applies."""
    digits = sum(map(str.isdigit, form))
    rules = (
        digits == len(form),
        2 * digits > len(form),
        form.islower(),
        form.isupper(),
        form[0].isupper(),
        digits > 0,
        True,
    )
    return 1 + rules.index(True)
