"""Receiving a file, within the app's limits."""

import shutil
from pathlib import Path, PurePath

from starlette.requests import ClientDisconnect, Request

from woodseg.errors import WoodsegError
from woodseg.files import replacing, safe_name
from woodseg.ui.server.site import Site
from woodseg.ui.service import Service

ROOM_FOR_EDITS_BYTES = 2**28


def room_for(number: int, name: str, site: Site, service: Service) -> int:
    """In bytes. A zip may hold a whole site."""
    if not 0 <= number < service.most_files:
        raise WoodsegError(f"{name}: drop up to {service.most_files} files at once")
    site.root.mkdir(parents=True, exist_ok=True)
    left = service.max_site_bytes - (site.size_bytes() if service.public else 0)
    if left <= 0:
        raise WoodsegError(f"{name}: the site is full: export it, and remove some samples")
    if (left := min(left, shutil.disk_usage(site.root).free - ROOM_FOR_EDITS_BYTES)) <= 0:
        raise WoodsegError(f"{name}: the server's disk is full")
    return left if name.lower().endswith(".zip") else min(left, service.max_file_bytes)


async def receive(request: Request, drop: Path, number: int, name: str, room: int) -> None:
    """Each file gets a folder of its own, since two may share a name."""
    too_large = WoodsegError(f"{name}: it is over the limit of {room >> 20} MB")
    if int(request.headers.get("content-length", 0)) > room:
        raise too_large
    given = PurePath(name.replace("/", "_"))
    path = drop / str(number) / safe_name(given.stem[:70] + given.suffix[:9])
    try:
        with replacing(path) as draft, draft.open("wb") as file:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > room:
                    raise too_large
                file.write(chunk)
    except ClientDisconnect:
        raise WoodsegError(f"{name}: the upload was cut off") from None
