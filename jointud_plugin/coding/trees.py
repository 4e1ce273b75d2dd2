"""Exact search for the best dependency tree with a single root."""

import numpy as np

from jointud_plugin.ud.examples import find_cycle


def best_trees(arcs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The HEAD (N) of each word of some sentences, from its row of `arcs` (N, T).

    In most sentences each word's best head already gives a tree, which arrays can tell at once.
    """
    firsts = lengths.cumsum() - lengths
    starts, words = np.repeat(firsts, lengths), np.arange(len(arcs))
    best = arcs.argmax(axis=1)
    is_root = (ancestors := starts + best) == words
    heads = np.where(is_root, 0, best + 1)
    for _ in range(int(lengths.max()).bit_length()):
        ancestors = ancestors[ancestors]
    is_tree = np.logical_and.reduceat(is_root[ancestors], firsts)
    is_tree &= np.add.reduceat(is_root, firsts, dtype=int) == 1
    for first, length in zip(firsts[~is_tree].tolist(), lengths[~is_tree].tolist(), strict=True):
        heads[first : first + length] = best_tree(arcs[first : first + length, :length])
    return heads


def best_tree(scores: np.ndarray) -> list[int]:
    """The HEAD of each word.

    `scores[d, h]` is for word `d` depending on word `h`; `scores[d, d]`, for `d` as the root.
    """
    greedy = enumerate(scores.argmax(axis=1).tolist())
    heads = [0 if head == word else head + 1 for word, head in greedy]
    if heads.count(0) == 1 and not find_cycle(heads):
        return heads
    if heads.count(0) == 1 and (heads := _arborescence(scores, 0.0)).count(0) == 1:
        return heads
    # With a price on roots that no choice of arcs can repay, the best tree has just one.
    return _arborescence(scores, len(scores) * float(np.ptp(scores)) + 1)


def _arborescence(scores: np.ndarray, root_price: float) -> list[int]:
    """Chu-Liu-Edmonds in quadratic time. Node 0 is the root; contracted cycles follow the words."""
    size = len(scores) + 1
    arcs = np.empty((size, size))
    arcs[1:, 1:] = scores
    arcs[1:, 0] = arcs.diagonal()[1:] - root_price
    np.fill_diagonal(arcs, -np.inf)

    # For each node, the best score from every head, and for a cycle which word that arc enters.
    incoming = dict(enumerate(arcs))
    entering: dict[int, np.ndarray] = {}
    chosen = {word: (head, word) for word, head in enumerate(arcs[1:].argmax(axis=1).tolist(), 1)}
    members = {word: [word] for word in range(size)}
    node_of = list(range(size))
    cycle_of: dict[int, int] = {}
    attached = {0}
    for start in range(1, size):
        path: dict[int, None] = {}
        node = node_of[start]
        while node not in attached:
            if node in path:
                cycle = [path.popitem()[0]]
                while cycle[-1] != node:
                    cycle.append(path.popitem()[0])
                node = len(chosen) + 1
                best, entry = np.full(size, -np.inf), np.zeros(size, dtype=np.int64)
                members[node] = []
                for part in cycle:
                    row = incoming.pop(part)
                    row = row - row[chosen[part][0]]
                    np.copyto(entry, entering.pop(part, part), where=row > best)
                    np.maximum(best, row, out=best)
                    members[node] += members.pop(part)
                    cycle_of[part] = node
                for word in members[node]:
                    node_of[word] = node
                best[members[node]] = -np.inf
                head = int(best.argmax())
                incoming[node], entering[node], chosen[node] = best, entry, (head, int(entry[head]))
            path[node] = None
            node = node_of[chosen[node][0]]
        attached.update(path)

    heads, overruled = [0] * size, set()
    for node in reversed(chosen):
        if node not in overruled:
            head, part = chosen[node]
            heads[part] = head
            while part != node:
                overruled.add(part)
                part = cycle_of[part]
    return heads[1:]
