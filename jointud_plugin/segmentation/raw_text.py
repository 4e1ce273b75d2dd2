"""One document's sentences, with their ids."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from jointud_plugin.segmentation import splitter
from jointud_plugin.segmentation.multiword import Rule
from jointud_plugin.segmentation.passages import passages
from jointud_plugin.segmentation.udpipe import UDPipe
from jointud_plugin.ud.sentences import Sentence


@dataclass
class Splitter:
    """Splits a document with UDPipe."""

    tokenizer: UDPipe | None
    rules: Mapping[str, Rule]

    def split(
        self, chunks: Iterable[str], input_format: str, ids: Iterator[int] | None = None
    ) -> Iterator[Sentence]:
        """The sentences of one document. Several documents may share their `ids`."""
        ids, opener = ids or count(1), [["# newdoc"]]
        if self.tokenizer:
            self.tokenizer._rules = self.rules
        for passage in passages(chunks, input_format):
            for s in splitter.Splitter({}, self.tokenizer).sentences([passage], input_format)[0]:
                s.rows.insert(len(s.comments()) - 1, [f"# sent_id = {next(ids)}"])
                s.rows[:0], opener = opener, []
                yield s
