"""Whose site a request is about, where it lies, and how long it is kept."""

import hashlib
import os
import re
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

from woodseg.errors import WoodsegError
from woodseg.images.stacks import image_files
from woodseg.results.folders import PROJECT_FILE, sample_folders
from woodseg.ui.server.desk import Desk
from woodseg.ui.server.intake import Drop, Intake
from woodseg.ui.server.site import Site
from woodseg.ui.service import KEEP_S, Service

SWEEP_EVERY_S = 600


class Sites:
    """Each browser makes up a secret key, and its site is named by that key's digest."""

    def __init__(self, service: Service) -> None:
        self.service, self.desk = service, Desk(service.max_pixels)
        work = Path(os.environ.get("WOODSEG_WORK") or Path.home() / ".woodseg").absolute()
        self.home = work / ("visitors" if service.public else "sites")
        self.folder: Intake | None = None  # if it is set, every browser works on this one
        self._known: dict[Path, Intake] = {}
        self._lock = threading.Lock()
        if service.public:
            threading.Thread(target=self._keep_sweeping, daemon=True).start()

    def of(self, key: str) -> Intake:
        if not re.fullmatch(r"[0-9a-f]{32,64}", key):
            raise WoodsegError("the request lacks its browser's key")
        if self.folder:
            return self.folder
        with self._lock:
            root = self.home / _digest(key)
            if root not in self._known:
                self._known[root] = Intake(Site(root), self.service)
            with suppress(FileNotFoundError):
                os.utime(root)  # its last use
            return self._known[root]

    def serve_folder(self, folder: Path, out: Path | None, task: str) -> str:
        """Open a project, or measure a folder of images. Returns the task to show first."""
        if not folder.is_dir():
            raise WoodsegError(f"{folder} is not a folder")
        is_project = (folder / PROJECT_FILE).exists() or any(
            folder in (sample, sample.parent) for sample in sample_folders(folder)
        )
        if is_project and out:
            raise WoodsegError(f"{folder} holds results already, so it takes no --out")
        if not (out or is_project or os.access(folder, os.W_OK)):
            out = self.home / _digest(str(folder.resolve()))
        site = Site(out or (folder if is_project else folder / "results"))
        self.folder = Intake(site, self.service)
        tasks = {entry.task for entry in site.entries().values()}
        task = "cells" if tasks == {"cells"} else task
        known = {site.source(entry) for entry in site.entries(task).values()} | site.set_aside()
        # Under a project lie its own plots, which are no samples.
        images = (path for path in image_files(folder) if not is_project or path.parent == folder)
        if new := [path for path in images if path.resolve() not in known]:
            self.folder.add(Drop("folder", task), new)
        return task

    def sweep(self) -> None:
        """Delete the sites that nobody has used for `KEEP_S`."""
        with self._lock:
            self._known = {root: known for root, known in self._known.items() if root.exists()}
            for root in self.home.glob("*"):
                if time.time() - root.stat().st_mtime > KEEP_S:
                    self._known.pop(root, None)
                    self.desk.close_under(root)
                    shutil.rmtree(root, ignore_errors=True)

    def _keep_sweeping(self) -> None:
        while True:
            self.sweep()
            time.sleep(SWEEP_EVERY_S)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
