"""The OpenAPI description of the routes that read their own parameters."""

from collections.abc import Mapping
from typing import Any

from jointud_plugin.serving.parameters import MULTIPART, URLENCODED
from jointud_plugin.serving.protocol import INPUTS, OUTPUTS, TOKENIZER_OPTIONS

PROCESS_PARAMETERS = {
    "data": "The input, in UTF-8.",
    "model": "A name from /models, its first words, or an ISO 639 code. Default: the first model.",
    "tokenizer": (
        "If present, even empty, `data` is raw text and `input` is ignored. "
        f"Options, separated by semicolons: {', '.join(TOKENIZER_OPTIONS)}."
    ),
    "input": f"One of {', '.join(INPUTS)}. Default: conllu.",
    "tagger": "If present, even empty, lemmas, tags and features are predicted.",
    "parser": "If present, even empty, heads and relations are predicted.",
    "output": f"One of {', '.join(OUTPUTS)}. Default: conllu.",
    "confidence": "If present, even empty, probabilities are added to MISC.",
}
DRAW_PARAMETERS = {"data": "Sentences in CoNLL-U."}

_STRING = {"type": "string"}
REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": {"text/plain": {"schema": _STRING}}}
    for status, meaning in {
        400: "Bad input. The message names the cause.",
        403: "The request came from a page on another site, or by an unknown host name.",
        408: "The request arrived too slowly.",
        413: "The request is past the size limit.",
        503: "The server is busy. Try again after Retry-After seconds.",
    }.items()
}


def in_query(parameters: Mapping[str, str]) -> dict[str, Any]:
    """The part of an operation that describes `parameters` in a query string."""
    return {
        "parameters": [
            {
                "name": name,
                "in": "query",
                "description": meaning,
                "required": name == "data",
                "schema": _STRING,
            }
            for name, meaning in parameters.items()
        ]
    }


def in_form(parameters: Mapping[str, str]) -> dict[str, Any]:
    """The part of an operation that describes `parameters` in a form of either kind."""
    properties = {name: _STRING | {"description": meaning} for name, meaning in parameters.items()}
    form = {"schema": {"type": "object", "properties": properties, "required": ["data"]}}
    return {"requestBody": {"required": True, "content": {URLENCODED: form, MULTIPART: form}}}
