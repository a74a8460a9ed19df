"""Every request that the workbench makes. All but its own script and the examples need a key."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import quote

import gradio as gr
import msgspec
from fastapi import Depends, FastAPI, Header, Request, Response
from fastapi import Path as InPath
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from gradio.context import LocalContext
from starlette.background import BackgroundTask
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.staticfiles import StaticFiles

from woodseg.errors import WoodsegError
from woodseg.files import safe_name
from woodseg.ui.examples import EXAMPLES, example_file
from woodseg.ui.server import cell_view, exports, uploads
from woodseg.ui.server.actions import Action, perform, rehearse
from woodseg.ui.server.dating import dating_view
from woodseg.ui.server.intake import Drop, Intake
from woodseg.ui.server.site import NoSuchSample, row_of
from woodseg.ui.server.sites import Sites
from woodseg.ui.server.tiles import thumbnail
from woodseg.ui.server.views import plain, view_of
from woodseg.ui.service import KEEP_S

STATIC = Path(__file__).parent.parent / "static"
LONGEST_MESSAGE_BYTES = 2**20
PRIVATE = {"Cache-Control": "private, max-age=86400", "Vary": "X-Woodseg-Key"}
Task = Literal["rings", "cells"]
Token = Annotated[str, InPath(pattern=r"^[0-9a-z]{1,64}$")]
Message = TypeVar("Message")


async def _body(request: Request) -> bytes:
    LocalContext.request.set(gr.Request(request))  # where ZeroGPU looks for the visitor's quota
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > LONGEST_MESSAGE_BYTES:
            raise WoodsegError("the request is too long")
    return body


def _visitor(request: Request, x_woodseg_key: Annotated[str, Header()]) -> Intake:
    return request.app.state.sites.of(x_woodseg_key)


Body = Annotated[bytes, Depends(_body)]
Visitor = Annotated[Intake, Depends(_visitor)]


def workbench_server(sites: Sites) -> FastAPI:
    server = FastAPI(openapi_url=None)
    server.state.sites = sites
    server.mount("/static", _Revalidated(directory=STATIC))
    if sites.folder:  # so that no web page can reach it under a name of its own
        server.add_middleware(
            TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost", "[::1]"]
        )

    @server.exception_handler(WoodsegError)
    def refuse(_: Request, error: WoodsegError) -> Response:
        return _json({"error": str(error)}, 404 if isinstance(error, NoSuchSample) else 400)

    @server.exception_handler(OSError)
    def put_off(_: Request, error: OSError) -> Response:
        """Such as a full disk. The browser keeps the edit, and tries again."""
        return _json({"error": f"the server cannot save: {error.strerror}"}, 503)

    for add_routes in (_site_routes, _drop_routes, _sample_routes):
        add_routes(server, sites)
    return server


def _site_routes(server: FastAPI, sites: Sites) -> None:
    @server.get("/site/{task}")
    def listing(task: Task, visitor: Visitor) -> Response:
        # Drops are read first, so that a finished one never lacks its samples.
        drops = [msgspec.to_builtins(drop) for drop in visitor.drops.values() if drop.task == task]
        entries = visitor.site.entries()
        keys = {entry.place: key for key, entry in entries.items()}
        for drop in drops:
            drop["keys"] = [keys[place] for place in drop.pop("folders") if place in keys]
        public = sites.service.public
        return _json(
            {
                "name": visitor.site.name,
                "samples": [row_of(*one) for one in entries.items() if one[1].task in (task, "")],
                "drops": drops,
                "references": [file.name for file in visitor.site.reference_files()],
                "on_space": "SPACE_ID" in os.environ,
                "most_files": sites.service.most_files,
                "examples": list(EXAMPLES[task]),
                "kept_hours": KEEP_S // 3600 if public else None,
                "folder": None if public else str(visitor.site.root),
            }
        )

    @server.get("/dating")
    def dating(visitor: Visitor, key: str = "") -> Response:
        version, rings = "", None
        with suppress(WoodsegError), sites.desk.holding(visitor.site.folder(key), key) as sample:
            version, rings = sample.version, sample.result
        return _json(dating_view(visitor.site, key, version, rings))

    @server.delete("/references/{name}")
    def forget_reference(name: str, visitor: Visitor) -> None:
        (visitor.site.references / safe_name(name)).unlink(missing_ok=True)

    @server.put("/removals/{removal}")
    def remove(removal: Token, body: Body, visitor: Visitor) -> None:
        visitor.site.remove(_read(body, list[str]), removal, not sites.service.public)

    @server.delete("/removals/{removal}")
    def bring_back(removal: Token, visitor: Visitor) -> None:
        visitor.site.bring_back(removal)

    @server.get("/export")
    def export(visitor: Visitor) -> Response:
        path = Path(tempfile.mkdtemp(prefix="woodseg-"), "site.zip")
        try:
            exports.write_site_zip(visitor.site, path)
        except Exception:
            shutil.rmtree(path.parent)
            raise
        tidy = BackgroundTask(shutil.rmtree, path.parent)
        return FileResponse(path, headers=_named("site.zip"), background=tidy)

    @server.get("/export/{name}")
    def combined(name: str, visitor: Visitor) -> Response:
        return Response(exports.combined_file(visitor.site, name), headers=_named(name))


def _drop_routes(server: FastAPI, sites: Sites) -> None:
    @server.get("/examples/{task}/{number}")
    def example(task: Task, number: int) -> Response:
        path = example_file(task, number)
        return FileResponse(path, headers=_named(path.name) | {"Cache-Control": "max-age=3600"})

    @server.put("/drops/{drop}/{number}")
    async def upload(
        drop: Token, number: int, name: str, request: Request, visitor: Visitor
    ) -> None:
        room = await run_in_threadpool(uploads.room_for, number, name, visitor.site, sites.service)
        await uploads.receive(request, visitor.site.inbox / drop, number, name, room)

    @server.post("/drops/{task}/{drop}")
    def start(task: Task, drop: Token, body: Body, visitor: Visitor) -> None:
        visitor.start(Drop(drop, task, model=_read(body, str)))

    @server.delete("/drops/{drop}")
    def stop_or_forget(drop: Token, visitor: Visitor) -> None:
        if known := visitor.drops.get(drop):
            known.stopped, known.failures, known.notes = True, [], []


def _sample_routes(server: FastAPI, sites: Sites) -> None:
    @server.get("/samples/{key}")
    def view(key: Token, visitor: Visitor) -> Response:
        with sites.desk.holding(visitor.site.folder(key), key) as sample:
            response = _json(view_of(sample, key))
            response.background = BackgroundTask(rehearse, sample.result)
            return response

    @server.post("/samples/{key}")
    def act(key: Token, body: Body, visitor: Visitor) -> Response:
        with sites.desk.holding(visitor.site.folder(key), key) as sample:
            perform(_read(body, Action), sample, visitor.site, sites.service)
            return _json(view_of(sample, key))

    @server.get("/samples/{key}/thumbnail")
    def small_picture(key: Token, visitor: Visitor) -> Response:
        return Response(thumbnail(visitor.site.folder(key)), 200, PRIVATE, "image/jpeg")

    @server.get("/samples/{key}/files/{kind}")
    def file(key: Token, kind: str, visitor: Visitor) -> Response:
        with sites.desk.holding(visitor.site.folder(key), key) as sample:
            result = sample.result
        name, content = exports.sample_file(result, sample.folder, kind)
        return Response(content, headers=_named(name))

    @server.get("/samples/{key}/{layer}/{level}/{column}/{row}")
    def tile(
        key: Token, layer: str, level: int, column: int, row: int, visitor: Visitor
    ) -> Response:
        sample = sites.desk.glance(visitor.site.folder(key), key)
        if layer == "image" and sample.pyramid:
            return Response(sample.pyramid.jpeg(level, column, row), 200, PRIVATE, "image/jpeg")
        layers = {"tint": cell_view.tint_png, "outlines": cell_view.outlines}
        if layer not in layers or sample.result.task != "cells":
            raise WoodsegError("there is no such tile")
        content = layers[layer](sample.result, level, column, row)
        return Response(content, headers={"Cache-Control": "no-store"})


class _Revalidated(StaticFiles):
    """So that a browser never mixes the scripts of two releases."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        if str(arguments[0]).endswith(".js"):  # Windows may have another type on record
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def _read(body: bytes, kind: type[Message]) -> Message:
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.DecodeError as error:
        raise WoodsegError(f"not a sound request: {error}") from None


def _json(content: object, status: int = 200) -> Response:
    body = msgspec.json.encode(content, enc_hook=plain)
    return Response(body, status, {"Cache-Control": "no-store"}, "application/json")


def _named(name: str) -> dict[str, str]:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return {"Content-Disposition": disposition, "Cache-Control": "no-store"}
