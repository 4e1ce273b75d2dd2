"""Learning when a token is several words (see `segmentation.multiword`)."""

from collections import Counter
from collections.abc import Iterable
from unicodedata import normalize

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from jointud_plugin.segmentation.multiword import Rule, context
from jointud_plugin.ud.sentences import FORM, Sentence

_MIN_EXAMPLES = 3


def learn_rules(sentences: Iterable[Sentence]) -> dict[str, Rule]:
    """A rule for each token that the data has both whole and split, a few times each."""
    uses: dict[str, list[tuple[list[str], int, tuple[str, ...]]]] = {}
    for sentence in sentences:
        tokens = list(sentence.tokens())
        forms = [normalize("NFC", token[FORM]) for token, _ in tokens]
        for index, (_, words) in enumerate(tokens):
            parts = (
                tuple(normalize("NFC", w[FORM]).lower() for w in words) if len(words) > 1 else ()
            )
            uses.setdefault(forms[index].lower(), []).append((forms, index, parts))

    rules = {}
    for token, contexts in uses.items():
        splits = Counter(parts for _, _, parts in contexts if parts)
        if min(splits.total(), len(contexts) - splits.total()) < _MIN_EXAMPLES:
            continue
        vectorizer = DictVectorizer(sparse=True)
        features = vectorizer.fit_transform(dict.fromkeys(context(f, i), 1) for f, i, _ in contexts)
        model = LogisticRegression(C=3.0, fit_intercept=False, max_iter=1000)
        model.fit(features, [bool(parts) for _, _, parts in contexts])
        weights = zip(vectorizer.feature_names_, model.coef_[0].round(3).tolist(), strict=True)
        rules[token] = Rule(words=list(splits.most_common(1)[0][0]), weights=dict(weights))
    return rules
