"""As much of the Hub's HTTP interface as the real clients need, in memory, on loopback.

It misbehaves on request, in each of the ways of `FAULTS`.
"""

import base64
import hashlib
import json
import random
import re
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

REPO = r"(?P<repo>[^/]+/[^/]+?)"
API = rf"/api/(?P<kind>model|dataset|space)s/{REPO}"
FILES = rf"/((?P<kind>dataset|space)s/)?{REPO}"
OWNERS_TOKEN = "hf_stand_in"
# Status, error code and message.
REFUSALS = {
    "bad token": (401, "", "Invalid credentials in Authorization header"),
    "private": (401, "RepoNotFound", "Repository not found"),
    "egress": (402, "EgressLimitReached", "Egress limit reached"),
    "forbidden": (403, "", "You lack the rights"),
    "gated": (403, "GatedRepo", "Access is restricted"),
    "conflict": (412, "", "A commit has happened since"),
    "limited": (429, "", "Too many requests"),
    "broken": (500, "", "Internal error"),
    "away": (503, "", "Unavailable"),
}
# The last three do what was asked, and then spoil the reply.
FAULTS = (*REFUSALS, "silent", "lost", "cut short", "hung up")
XET_CHUNK_BYTES = 2**16


class Refusal(Exception):
    pass


class Hub(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}  # (kind, name): [(sha, {path: bytes})], oldest first
        self.branches = {}  # (repo, name): sha
        self.variables, self.downloads, self.xet_files = {}, [], {}
        self.lock = threading.Lock()
        self.behave()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def behave(self):
        # Repos that only the owner's token may see or download, and those that are served by Xet.
        self.private, self.gated, self.on_xet = set(), set(), set()
        self.faults = {}  # a pattern of "METHOD /path": a fault, or a list of them that is used up
        self.failing_share, self.chance, self.faults_made = 0, random.Random(0), []
        self.limit_reset_s, self.silence_s, self.has_paid_plan = 0, 2, True
        self.requests = []  # ("METHOD /path", headers)

    def fault_for(self, request):
        for pattern, faults in self.faults.items():
            if faults and re.search(pattern, request):
                return faults if isinstance(faults, str) else faults.pop(0)
        return self.chance.choice(FAULTS) if self.chance.random() < self.failing_share else None

    def handle_error(self, *_):
        pass  # a client that has stopped waiting

    def put(self, kind, repo, files):
        history = self.repos.setdefault((kind, repo), [])
        sha = hashlib.sha1(f"{self.url}{kind}{repo}{len(history)}".encode()).hexdigest()
        history.append((sha, (history[-1][1] if history else {}) | files))
        return sha

    def commit(self, kind, repo, revision=None):
        if (kind, repo) not in self.repos:
            raise Refusal(*REFUSALS["private"])
        revision = self.branches.get((repo, revision), revision)
        for sha, files in reversed(self.repos[kind, repo]):
            if revision in (None, "main", sha):
                return sha, files
        raise Refusal(404, "RevisionNotFound", "No such revision")

    def files(self, kind, repo):
        return self.commit(kind, repo)[1]


def blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def respond(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        hub, path, self.extra = self.server, unquote(urlsplit(self.path).path), {}
        with hub.lock:
            hub.requests.append((f"{self.command} {path}", self.headers))
            if fault := hub.fault_for(f"{self.command} {path}"):
                hub.faults_made.append(fault)
        if fault == "silent":
            time.sleep(hub.silence_s)
        try:
            if fault in REFUSALS:
                raise Refusal(*REFUSALS[fault])
            status, answer = 200, b"" if fault == "silent" else self.route(path)
            if fault == "lost":
                raise Refusal(*REFUSALS["broken"])
        except Refusal as refusal:
            status, code, message = refusal.args
            answer, self.extra = {"error": message}, self.extra if status == 404 else {}
            self.extra |= {"X-Error-Code": code, "X-Error-Message": message}
            if status == 429:
                self.extra["RateLimit"] = f'"api";r=0;t={hub.limit_reset_s}'
        if fault in ("silent", "hung up"):
            self.close_connection = True
            return
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        if fault == "cut short" and self.command != "HEAD":
            content = content[: len(content) // 2]
        self.send_response(status)
        for name, value in (self.extra | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def route(self, path):
        routes = {
            "/api/repos/create": self.create,
            "/api/validate-yaml": dict,
            "/xet/token": self.xet_token,
            r"/xet/v1/reconstructions/(?P<digest>\w+)": self.xet_reconstruction,
            r"/xet/chunks/(?P<digest>\w+)": self.xet_chunks,
            rf"{API}/auth-check": self.check_gate,
            rf"{API}/preupload/[^/]+": self.preupload,
            rf"{API}/commit/[^/]+": self.add_commit,
            rf"{API}/variables": self.set_variable,
            rf"{API}/paths-info/(?P<revision>[^/]+)": self.paths_info,
            rf"{API}/tree/(?P<revision>[^/]+)/?(?P<folder>.*)": self.tree,
            rf"{API}(/revision/(?P<revision>.+))?": self.info,
            rf"{FILES}/resolve/(?P<revision>[^/]+)/(?P<path>.+)": self.file,
        }
        for pattern, route in routes.items():
            if found := re.fullmatch(pattern, path):
                if found.groupdict().get("repo") in self.server.private and not self.is_owner:
                    raise Refusal(*REFUSALS["private"])
                with self.server.lock:
                    return route(**found.groupdict())
        raise Refusal(404, "EntryNotFound", "No such route")

    @property
    def is_owner(self):
        return self.headers.get("Authorization") == f"Bearer {OWNERS_TOKEN}"

    do_GET = do_HEAD = do_POST = respond

    def create(self):
        asked = json.loads(self.body)
        kind, repo = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
        if kind == "space" and not self.server.has_paid_plan:
            raise Refusal(402, "", "Hosting a Gradio Space needs a PRO subscription")
        if (kind, repo) not in self.server.repos:
            self.server.put(kind, repo, {})
        return {"url": f"{self.server.url}/{'' if kind == 'model' else kind + 's/'}{repo}"}

    def check_gate(self, kind, repo):
        if repo in self.server.gated and not self.is_owner:
            raise Refusal(*REFUSALS["gated"])
        return {}

    def preupload(self, kind, repo):
        files = self.server.files(kind, repo)
        return {
            "files": [
                {"path": path, "uploadMode": "regular", "shouldIgnore": False}
                | ({"oid": blob_id(files[path])} if path in files else {})
                for path in (file["path"] for file in json.loads(self.body)["files"])
            ]
        }

    def add_commit(self, kind, repo):
        header, *changes = (json.loads(line)["value"] for line in self.body.splitlines())
        head = self.server.commit(kind, repo)[0]
        if header.get("parentCommit", head) != head:
            raise Refusal(*REFUSALS["conflict"])
        sha = self.server.put(
            kind, repo, {c["path"]: base64.b64decode(c["content"]) for c in changes}
        )
        return {"commitOid": sha, "commitUrl": f"{self.server.url}/{repo}/commit/{sha}"}

    def set_variable(self, kind, repo):
        variable = json.loads(self.body)
        self.server.variables.setdefault(repo, {})[variable["key"]] = variable["value"]
        return {}

    def info(self, kind, repo, revision):
        sha, files = self.server.commit(kind, repo, revision)
        siblings = [{"rfilename": path, "size": len(content)} for path, content in files.items()]
        return {"id": repo, "sha": sha, "gated": repo in self.server.gated, "siblings": siblings}

    def entries(self, kind, repo, revision):
        files = self.server.commit(kind, repo, revision)[1]
        folders = {path.rpartition("/")[0] for path in files} - {""}
        return [
            *({"type": "directory", "path": path, "oid": "0", "size": 0} for path in folders),
            *(
                {"type": "file", "path": p, "oid": blob_id(c), "size": len(c)}
                for p, c in files.items()
            ),
        ]

    def tree(self, kind, repo, revision, folder):
        deep = "recursive=true" in self.path.lower()
        return [
            entry
            for entry in self.entries(kind, repo, revision)
            if (
                entry["path"].startswith(folder)
                if deep
                else entry["path"].rpartition("/")[0] == folder
            )
        ]

    def paths_info(self, kind, repo, revision):
        wanted = parse_qs(self.body.decode()).get("paths", [])
        return [entry for entry in self.entries(kind, repo, revision) if entry["path"] in wanted]

    def file(self, kind, repo, revision, path):
        sha, files = self.server.commit(kind or "model", repo, revision)
        self.check_gate(kind, repo)
        self.extra["X-Repo-Commit"] = sha
        if path not in files:
            raise Refusal(404, "EntryNotFound", "No such file")
        if repo in self.server.on_xet and path.endswith(".safetensors"):
            self.extra["X-Xet-Hash"] = digest = hashlib.sha256(files[path]).hexdigest()
            self.extra["X-Xet-Refresh-Route"] = f"{self.server.url}/xet/token"
            self.server.xet_files[digest] = files[path]
        self.extra["ETag"] = f'"{blob_id(files[path])}"'
        if self.command == "GET":
            self.server.downloads.append(f"{repo}/{path}")
        return files[path]

    def xet_token(self):
        url, token, expiry = f"{self.server.url}/xet", "xet", int(time.time()) + 3600
        self.extra["X-Xet-Cas-Url"], self.extra["X-Xet-Access-Token"] = url, token
        self.extra["X-Xet-Token-Expiration"] = expiry
        return {"casUrl": url, "accessToken": token, "exp": expiry}

    def xet_reconstruction(self, digest):
        size = len(self.server.xet_files[digest])
        if int(re.search(r"\d+", self.headers.get("Range", "0"))[0]) >= size:
            raise Refusal(416, "", "Past the end")
        chunks = {"start": 0, "end": -(-size // XET_CHUNK_BYTES)}
        source = {
            "range": chunks,
            "url": f"{self.server.url}/xet/chunks/{digest}",
            "url_range": {"start": 0, "end": len(self.xet_chunks(digest)) - 1},
        }
        return {
            "offset_into_first_range": 0,
            "terms": [{"hash": digest, "unpacked_length": size, "range": chunks}],
            "fetch_info": {digest: [source]},
        }

    def xet_chunks(self, digest):
        """Uncompressed, each after its packed and its unpacked size."""
        content = self.server.xet_files[digest]
        chunks = (content[n : n + XET_CHUNK_BYTES] for n in range(0, len(content), XET_CHUNK_BYTES))
        return b"".join(struct.pack("<II", len(c) << 8, len(c) << 8) + c for c in chunks)
