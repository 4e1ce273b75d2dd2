"""CoNLL-U, the one format that keeps every byte of CoNLL-U input."""

from jointud_plugin.documents.formats.base import OutputFormat
from jointud_plugin.documents.identity import opening_comments
from jointud_plugin.documents.pieces import Opening, Origin
from jointud_plugin.ud.sentences import NO_WORDS, Sentence


class Conllu(OutputFormat):
    """A document's id and metadata are comments on its first sentence."""

    def opening(self, opening: Opening) -> str:
        """The comments, unless the input was CoNLL-U and has its own."""
        if opening.origin.input_format == "conllu":
            return ""
        return "".join(f"{comment}\n" for comment in opening_comments(opening))

    def sentence(self, sentence: Sentence, origin: Origin) -> str:
        """Its lines and a blank one."""
        return str(sentence)

    def empty(self, opening: Opening, text: str) -> str:
        """The comments, on a sentence that stands for none. A lone empty text gives nothing."""
        origin, comments = opening.origin, self.opening(opening)
        if origin.is_alone or not (comments and origin.document_id):
            return ""
        return f"{comments}# sent_id = {origin.sentence_prefix}0\n# text = _\n{NO_WORDS}\n\n"
