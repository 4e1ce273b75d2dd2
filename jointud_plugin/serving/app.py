"""The server's routes, as an ASGI application."""

from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse, PlainTextResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from jointud_plugin.console import available_cores
from jointud_plugin.errors import JointUDError
from jointud_plugin.serving import protocol, views
from jointud_plugin.serving.admission import Admission, Job, Limits
from jointud_plugin.serving.description import (
    DRAW_PARAMETERS,
    PROCESS_PARAMETERS,
    REFUSALS,
    in_form,
    in_query,
)
from jointud_plugin.serving.models import ServedModel
from jointud_plugin.serving.other_sites import OtherSiteGuard
from jointud_plugin.serving.parameters import read_parameters
from jointud_plugin.version import VERSION

_PAGE = Path(__file__).parent / "page"


class ModelList(BaseModel):
    """Each model's name with its components, and the one that is used if none is named."""

    models: dict[str, list[str]]
    default_model: str


class Processed(BaseModel):
    """The annotated text in `result`, and the model that made it."""

    model: str
    acknowledgements: list[str]
    result: str


def create_app(
    models: Sequence[ServedModel],
    *,
    limits: Limits | None = None,
    threads: int | None = None,
    origins: Collection[str] = (),
    hosts: Collection[str] = (),
) -> FastAPI:
    """The application for `models`. `origins` and `hosts` are as in `OtherSiteGuard`."""
    # FastAPI's pages for browsing the description would fetch their scripts from elsewhere.
    app = FastAPI(
        title="JointUD",
        description="Universal Dependencies annotation through UDPipe's REST protocol.",
        version=VERSION,
        docs_url=None,
        redoc_url=None,
    )
    _add_routes(app, models)
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_exception_handler(JointUDError, _plain_error)
    app.add_exception_handler(HTTPException, _plain_error)
    # The last one added sees a request first.
    app.add_middleware(
        Admission, ("/process", "/draw"), limits or Limits(), threads or available_cores()
    )
    app.add_middleware(CORSMiddleware, allow_origins=list(origins), allow_methods=["GET", "POST"])
    app.add_middleware(OtherSiteGuard, origins, hosts)
    return app


def _add_routes(app: FastAPI, models: Sequence[ServedModel]) -> None:
    front_page = (_PAGE / "index.html").read_bytes()
    model_list = ModelList(
        models={model.name: model.components for model in models}, default_model=models[0].name
    )
    annotating: dict[str, Any] = {"response_model": Processed, "responses": REFUSALS}

    @app.post("/process", openapi_extra=in_form(PROCESS_PARAMETERS), **annotating)
    @app.get("/process", openapi_extra=in_query(PROCESS_PARAMETERS), **annotating)
    async def process(request: Request) -> Response:
        """Tokenize, tag and parse a text."""
        return await _reply(request, partial(protocol.process, models))

    @app.post("/models")
    @app.get("/models")
    async def list_models() -> ModelList:
        """The models that /process can use."""
        return model_list

    @app.post("/draw", openapi_extra=in_form(DRAW_PARAMETERS), responses=REFUSALS)
    async def draw(request: Request) -> Response:
        """Each sentence's tree as SVG, with its doubtful values, for the front page."""
        return await _reply(request, views.draw)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the models are loaded, also while the server is busy."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(front_page)


async def _reply(request: Request, work: Callable[[Mapping[str, str]], Job]) -> Response:
    """Do `work` on the request's parameters, in the lane that `Admission` chose."""

    def job() -> Job:
        content_type = request.headers.get("content-type", "")
        query, body = request.scope["query_string"], request.state.body
        return (yield from work(read_parameters(query, content_type, body)))

    async def one_by_one() -> AsyncIterator[bytes]:
        for piece in pieces:
            yield piece

    pieces = await request.state.lane.run(job(), request)
    if len(pieces) == 1:
        return Response(pieces[0], media_type="application/json")
    length = {"Content-Length": str(sum(map(len, pieces)))}
    return StreamingResponse(one_by_one(), headers=length, media_type="application/json")


async def _plain_error(_: Request, error: Exception) -> Response:
    """UDPipe's clients expect an error in plain text."""
    if isinstance(error, HTTPException):
        return PlainTextResponse(f"{error.detail}\n", error.status_code, error.headers)
    return PlainTextResponse(f"{error}\n", 400)
