"""A request's parameters, from its query string and its form.

Starlette's own forms would not do. They guess at text that is not UTF-8 where it should be
refused, write uploads to disk, and parse on the thread that every other request waits for.
"""

from collections.abc import Iterator
from io import BytesIO
from urllib.parse import parse_qsl

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header

from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import checked

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
_MAX_PARAMETERS = 100


def read_parameters(query: bytes, content_type: str, body: bytes) -> dict[str, str]:
    """Each parameter's value, which is empty for a bare name. The body overrides the query."""
    form = _from_body(content_type, body) if body else []
    if sum(name == "data" for name, _ in form) > 1:  # One of them would be dropped unseen.
        raise JointUDError("data is given more than once; send one text a request")
    return {
        name: "".join(checked([value.removeprefix("\ufeff")], _printable(name)))
        for name, value in _from_urlencoded(query) + form
    }


def _from_body(content_type: str, body: bytes) -> list[tuple[str, str]]:
    media_type, options = parse_options_header(content_type)
    if media_type.lower() == URLENCODED.encode():
        return _from_urlencoded(body)
    if media_type.lower() == MULTIPART.encode():
        return list(_from_multipart(body, options.get(b"boundary")))
    raise JointUDError(f"the body's Content-Type must be {URLENCODED} or {MULTIPART}")


def _from_urlencoded(encoded: bytes) -> list[tuple[str, str]]:
    try:
        return parse_qsl(
            _text(encoded),
            keep_blank_values=True,
            errors="surrogateescape",
            max_num_fields=_MAX_PARAMETERS,
        )
    except ValueError:
        raise _too_many_parameters() from None


def _from_multipart(body: bytes, boundary: bytes | None) -> Iterator[tuple[str, str]]:
    parts: list[Field | File] = []
    ended: list[bool] = []

    def keep(part: Field | File) -> None:
        parts.append(part)
        if len(parts) > _MAX_PARAMETERS:
            raise _too_many_parameters()

    in_memory = {"MAX_MEMORY_FILE_SIZE": len(body), "MAX_FIELD_SIZE": len(body)}
    try:
        parser = FormParser(
            MULTIPART, keep, keep, lambda: ended.append(True), boundary or None, config=in_memory
        )
        parser.write(body)
    except FormParserError as error:
        raise JointUDError(f"the body is not valid {MULTIPART}: {error}") from None
    if not ended:
        raise JointUDError(f"the body is not valid {MULTIPART}: its last boundary is missing")
    for part in parts:
        if isinstance(part, File):
            assert isinstance(part.file_object, BytesIO)
            value = part.file_object.getvalue()
        else:
            value = part.value or b""
        yield _text(part.field_name or b""), _text(value)


def _text(encoded: bytes) -> str:
    """Bad bytes become surrogates, so that `checked` can tell which line they are on."""
    return encoded.decode(errors="surrogateescape")


def _printable(name: str) -> str:
    return name[:40].encode(errors="replace").decode()


def _too_many_parameters() -> JointUDError:
    return JointUDError(f"there are more than {_MAX_PARAMETERS} parameters; is & in data escaped?")
