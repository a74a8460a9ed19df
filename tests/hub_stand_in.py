"""As much of the Hub's HTTP interface as the real clients need, in memory, on loopback."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

REPO = r"(?P<repo>[^/]+/[^/]+?)"
API = rf"/api/(?P<kind>model|dataset|space)s/{REPO}"
FILES = rf"/((?P<kind>dataset|space)s/)?{REPO}"


class Refusal(Exception):
    pass


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}  # (kind, name): [(sha, {path: bytes})], oldest first
        self.private, self.variables, self.downloads = set(), {}, []
        # Statuses for the next commits. A negative one is sent after the commit has been made.
        self.commit_faults = []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def put(self, kind, repo, files):
        history = self.repos.setdefault((kind, repo), [])
        sha = hashlib.sha1(f"{self.url}{kind}{repo}{len(history)}".encode()).hexdigest()
        history.append((sha, (history[-1][1] if history else {}) | files))
        return sha

    def commit(self, kind, repo, revision=None):
        if (kind, repo) not in self.repos or repo in self.private:
            raise Refusal(404, "RepoNotFound")
        for sha, files in reversed(self.repos[kind, repo]):
            if revision in (None, "main", sha):
                return sha, files
        raise Refusal(404, "RevisionNotFound")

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
        routes = {
            "/api/repos/create": self.create,
            "/api/validate-yaml": dict,
            rf"{API}/preupload/[^/]+": self.preupload,
            rf"{API}/commit/[^/]+": self.add_commit,
            rf"{API}/variables": self.set_variable,
            rf"{API}/paths-info/(?P<revision>[^/]+)": self.paths_info,
            rf"{API}/tree/(?P<revision>[^/]+)/?(?P<folder>.*)": self.tree,
            rf"{API}(/revision/(?P<revision>[^/]+))?": self.info,
            rf"{FILES}/resolve/(?P<revision>[^/]+)/(?P<path>.+)": self.file,
        }
        self.extra, status = {}, 200
        try:
            for pattern, route in routes.items():
                if found := re.fullmatch(pattern, unquote(urlsplit(self.path).path)):
                    with self.server.lock:
                        answer = route(**found.groupdict())
                    break
            else:
                raise Refusal(404, "EntryNotFound")
        except Refusal as refusal:
            status, self.extra["X-Error-Code"] = refusal.args
            answer = {"error": refusal.args[1]}
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in (self.extra | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = respond

    def create(self):
        asked = json.loads(self.body)
        kind, repo = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
        if (kind, repo) not in self.server.repos:
            self.server.put(kind, repo, {})
        return {"url": f"{self.server.url}/{'' if kind == 'model' else kind + 's/'}{repo}"}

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
        head, faults = self.server.commit(kind, repo)[0], self.server.commit_faults
        fault = faults.pop(0) if faults else 0
        if fault > 0 or header.get("parentCommit", head) != head:
            raise Refusal(max(fault, 412), "Refused")
        sha = self.server.put(
            kind, repo, {c["path"]: base64.b64decode(c["content"]) for c in changes}
        )
        if fault:
            raise Refusal(-fault, "Refused")
        return {"commitOid": sha, "commitUrl": f"{self.server.url}/{repo}/commit/{sha}"}

    def set_variable(self, kind, repo):
        variable = json.loads(self.body)
        self.server.variables.setdefault(repo, {})[variable["key"]] = variable["value"]
        return {}

    def info(self, kind, repo, revision):
        sha, files = self.server.commit(kind, repo, revision)
        siblings = [{"rfilename": path, "size": len(content)} for path, content in files.items()]
        return {"id": repo, "sha": sha, "private": False, "siblings": siblings}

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
        self.extra["X-Repo-Commit"] = sha
        if path not in files:
            raise Refusal(404, "EntryNotFound")
        self.extra["ETag"] = f'"{blob_id(files[path])}"'
        if self.command == "GET":
            self.server.downloads.append(f"{repo}/{path}")
        return files[path]
