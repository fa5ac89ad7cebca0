"""Stand-ins for Asana and GitHub that follow their API documents. Each has tickets 1 and 2."""

import contextlib
import json
import re
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "lab-token-0123456789abcdef0123456789"
API = "https://api.github.com"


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
        self.env = {"GH_CONFIG_DIR": str(folder), "GH_TOKEN": TOKEN, "GH_TELEMETRY": "0"}
        self.issues, self.name, self.former_names = [], "lab/work", []

    def open_issue(self, title, body=None, labels=(), **fields):
        issue = {"number": len(self.issues) + 1, "title": title, "body": body, "state": "open", **fields}
        self.issues.append(issue | {"labels": [{"name": name} for name in labels]})
        return self.issues[-1]

    def rename(self, name):
        self.former_names.append(self.name)
        self.name = name

    def transfer(self, issue, number):
        """To lab/other, where it has another number."""
        issue["moved"] = f"/repos/lab/other/issues/{number}"

    def answer(self, method, path, query, data):
        if path == "/user":
            return 200, {"login": "lab"}
        if path == "/graphql":
            name = "{owner}/{name}".format(**data["variables"])
            url = f"https://github.com/{self.name if name in self.former_names else name}"
            return 200, {"data": {"repository": {"url": url}}}
        if path.removeprefix("/repos/") in self.former_names:
            return 301, {}, ("Location", f"{API}/repositories/7")
        path = re.sub(f"^/repos/{self.name}|^/repositories/7", "", path)
        if not path:
            return 200, {"full_name": self.name, "default_branch": "trunk"}
        if path == "/issues":
            return (201, self._issue(self.open_issue(**data))) if method == "POST" else self._listed(query)
        for issue in self.issues:
            if path == issue.get("moved", f"/issues/{issue['number']}"):
                issue.update(data or {})
                return 200, self._issue(issue)
            if path == f"/issues/{issue['number']}":
                return 301, {}, ("Location", API + issue["moved"])
            if path == f"{issue.get('moved')}/comments":
                path = f"/issues/{issue['number']}/comments"
        if (found := re.fullmatch(r"/issues/comments/(\d+)", path)) and (comment := self._one(found[1])):
            return 200, self._comment(comment)
        if not (found := re.fullmatch("/issues/([12])/comments", path)):
            return 404, {"message": "Not Found"}
        if method == "POST":
            return 201, self._comment(self._one(self.add(found[1], data["body"])))
        return self._page(path, [self._comment(each) for each in self._of(found[1])], query)

    def _listed(self, query):
        issues = [
            self._issue(issue)
            for issue in self.issues[:: 1 if query.get("direction") == "asc" else -1]
            if query.get("state", "open") in ("all", issue["state"])
            and ("labels" not in query or {"name": query["labels"]} in issue["labels"])
            and "moved" not in issue
        ]
        return self._page("/issues", issues, query)

    def _page(self, path, items, query):
        """Every list behaves as GitHub's long ones do, which go on only by a cursor."""
        if query.get("page", "1") != "1":
            return 422, {"message": "The page parameter is not supported for large datasets"}
        start = int(query.get("after", 0))
        end = start + int(query.get("per_page", 30))
        link = f'<{API}/repositories/7{path}?{urlencode(query | {"after": end})}>; rel="next"'
        return 200, items[start:end], *[("Link", link)] * (end < len(items))

    def _issue(self, issue):
        path = issue.get("moved", f"/repos/{self.name}/issues/{issue['number']}")
        return issue | {"url": API + path, "number": int(path.rpartition("/")[2])}

    def _comment(self, comment):
        return {
            "id": int(comment["id"]),
            "body": comment["text"],
            "user": {"login": "lab"},
            "created_at": "2026-01-02T03:04:05Z",
            "issue_url": f"{API}/repos/{self.name}/issues/{comment['ticket']}",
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
