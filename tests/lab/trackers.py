"""Stand-ins for Asana and GitHub that follow their API documents. Each has tickets 1 and 2."""

import contextlib
import json
import re
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

TOKEN = "lab-token-0123456789abcdef0123456789"


class StandIn:
    """`faults` holds, for the next requests, functions that get the true answer as a function."""

    def __init__(self, server):
        self.comments, self.requests, self.faults = [], [], []
        self._server, server.tracker, server.daemon_threads = server, self, True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add(self, ticket, text, **fields):
        self.comments.append(comment := {"ticket": str(ticket), "text": text, **fields})
        comment["id"] = str(1000 + len(self.comments))
        return comment["id"]

    def texts(self, ticket=1):
        return [comment["text"] for comment in self._of(str(ticket))]

    def _of(self, ticket):
        return [comment for comment in self.comments if comment["ticket"] == ticket]

    def _one(self, id):
        return next((comment for comment in self.comments if comment["id"] == id), None)


class Asana(StandIn):
    def __init__(self):
        super().__init__(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler))
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}/api/1.0"

    def answer(self, method, path, query, data):
        path = path.removeprefix("/api/1.0/")
        if path == "users/me":
            return 200, {"data": {"gid": "7", "name": "Lab"}}
        if found := re.fullmatch("tasks/([12])", path):
            return 200, {"data": {"gid": found[1], "name": "Work", "notes": "The goal."}}
        if (found := re.fullmatch(r"stories/(\d+)", path)) and (comment := self._one(found[1])):
            return 200, {"data": self._story(comment, query)}
        if not (found := re.fullmatch("tasks/([12])/stories", path)):
            return 404, {"errors": [{"message": "Unknown object"}]}
        if method == "POST":
            return 201, {"data": self._story(self._one(self.add(found[1], data["data"]["text"])), query)}
        start = int(query.get("offset", "at=0").removeprefix("at="))
        end, stories = start + int(query["limit"]), self._of(found[1])
        following = {"offset": f"at={end}"} if end < len(stories) else None
        return 200, {
            "data": [self._story(each, query) for each in stories[start:end]],
            "next_page": following,
        }

    def _story(self, comment, query):
        story = {
            "text": comment["text"],
            "type": comment.get("type", "comment"),
            "target": {"gid": comment["ticket"]},
            "created_at": "2026-01-02T03:04:05.000Z",
            "created_by": {"gid": "7", "name": "Lab"},
        }
        asked = [field.split(".")[0] for field in query.get("opt_fields", "text,created_at").split(",")]
        return {"gid": comment["id"]} | {name: story[name] for name in asked}


class GitHub(StandIn):
    """Listens on a Unix socket, to which the real `gh` sends everything when it runs with `env`."""

    def __init__(self, folder):
        super().__init__(socketserver.ThreadingUnixStreamServer(str(folder / "github"), Handler))
        (folder / "config.yml").write_text(f"http_unix_socket: {folder / 'github'}\n")
        self.env = {"GH_CONFIG_DIR": str(folder), "GH_TOKEN": TOKEN}
        self.issues = []

    def open_issue(self, title, body=None, labels=(), **fields):
        issue = {"number": len(self.issues) + 1, "title": title, "body": body, "state": "open", **fields}
        self.issues.append(issue | {"labels": [{"name": name} for name in labels]})
        return self.issues[-1]

    def answer(self, method, path, query, data):
        if path == "/user":
            return 200, {"login": "lab"}
        if path == "/graphql":
            url = "https://github.com/{owner}/{name}".format(**data["variables"])
            return 200, {"data": {"repository": {"url": url}}}
        if path == "/repos/lab/work/issues":
            return (201, self.open_issue(**data)) if method == "POST" else (200, self._listed(query))
        path = path.removeprefix("/repos/lab/work/issues/")
        if issue := next((issue for issue in self.issues if str(issue["number"]) == path), None):
            issue.update(data or {})
            return 200, issue
        if (found := re.fullmatch(r"comments/(\d+)", path)) and (comment := self._one(found[1])):
            return 200, self._comment(comment)
        if not (found := re.fullmatch("([12])/comments", path)):
            return 404, {"message": "Not Found"}
        if method == "POST":
            return 201, self._comment(self._one(self.add(found[1], data["body"])))
        return 200, [self._comment(each) for each in self._page(self._of(found[1]), query)]

    def _listed(self, query):
        issues = [
            issue
            for issue in self.issues[:: 1 if query.get("direction") == "asc" else -1]
            if query.get("state", "open") in ("all", issue["state"])
            and ("labels" not in query or {"name": query["labels"]} in issue["labels"])
        ]
        return self._page(issues, query)

    def _page(self, items, query):
        size = int(query.get("per_page", 30))
        start = (int(query.get("page", 1)) - 1) * size
        return items[start : start + size]

    def _comment(self, comment):
        return {
            "id": int(comment["id"]),
            "body": comment["text"],
            "user": {"login": "lab"},
            "created_at": "2026-01-02T03:04:05Z",
            "issue_url": f"https://api.github.com/repos/lab/work/issues/{comment['ticket']}",
        }


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        tracker, url = self.server.tracker, urlsplit(self.path)
        data = json.loads(self._body() or "null")
        tracker.requests.append((self.command, url.path))

        def answer():
            if self.headers.get("Authorization", "").split()[-1:] != [TOKEN]:
                return 401, {"message": "Bad credentials"}
            return tracker.answer(self.command, url.path, dict(parse_qsl(url.query)), data)

        faulty = tracker.faults and url.path != "/graphql"
        status, body, *headers = tracker.faults.pop(0)(answer) if faulty else answer()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in [("Content-Type", "application/json"), *headers]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    do_POST = do_PATCH = do_GET

    def _body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body
