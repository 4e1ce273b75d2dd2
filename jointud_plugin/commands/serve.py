"""`jointud serve`."""

import argparse
import re

from jointud_plugin.commands.annotating import add_running_options, annotator_options, positive
from jointud_plugin.commands.garbage import collect_seldom
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError

_EXTRA = ("fastapi", "uvicorn", "python_multipart", "pycountry")


def add_parser(commands: argparse._SubParsersAction) -> None:
    """Add the subcommand and its options."""
    parser = commands.add_parser("serve", help="run a web page and UDPipe's REST protocol")
    parser.add_argument(
        "models",
        nargs="+",
        metavar="MODEL",
        help="a model, or NAME=MODEL to choose what clients call it; the first is the default",
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: this machine only)"
    )
    parser.add_argument("--port", type=_port, default=8001, help="default: 8001; 0 for any")
    parser.add_argument(
        "--max-request-mb", type=positive, metavar="N", help="the largest request (default: 4)"
    )
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        type=_origin,
        metavar="SITE",
        help="let pages on a site such as https://example.org use the server; * for all",
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        type=_host_name,
        metavar="NAME",
        help="a name by which the server is reached, besides localhost and its addresses",
    )
    add_running_options(parser)
    parser.set_defaults(run=_serve)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a number from 0 to 65535")
    return int(text)


def _origin(text: str) -> str:
    """As a browser would send it."""
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/*\s]+", origin):
        raise argparse.ArgumentTypeError(f"{text} is not a site such as https://example.org, or *")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


def _host_name(text: str) -> str:
    if not re.fullmatch(r"\*|[\w.-]+", text):
        raise argparse.ArgumentTypeError(f"{text} is not a name such as parser.example.org, or *")
    return text.lower()


def _serve(args: argparse.Namespace) -> None:
    import socket
    from importlib.util import find_spec

    if missing := [package for package in _EXTRA if not find_spec(package)]:
        raise JointUDError(
            f"jointud serve needs {', '.join(missing)}: install JointUD again with the extra "
            "[serve], as in pip install '.[serve]'"
        )
    from jointud_plugin.serving.admission import MEGABYTE, Limits
    from jointud_plugin.serving.app import create_app
    from jointud_plugin.serving.models import load_models
    from jointud_plugin.serving.running import listen, make_server, url_of

    with listen(args.host, args.port) as listener:  # A port in use is found before models load.
        models = load_models(args.models, **annotator_options(args))
        app = create_app(
            models,
            limits=Limits(args.max_request_mb * MEGABYTE) if args.max_request_mb else None,
            threads=args.threads,
            origins=args.allow_origin,
            hosts=[*args.allow_host, args.host.lower(), socket.gethostname().lower()],
        )
        # Rows hold no cycles, and a search of the models for some would stall every request.
        collect_seldom(20_000)
        names = ", ".join(model.name for model in models)
        say(f"Serving {names} at {url_of(listener)} (Ctrl-C stops it)")
        make_server(app).run([listener])
