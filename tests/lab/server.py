"""The model's HTTP side: one loopback port for every API."""

import contextlib
import json
import socketserver
import threading
import time
from http.server import BaseHTTPRequestHandler

from lab import anthropic_api, gemini_api, openai_api
from lab.steps import Fail

APIS = {"/v1/messages": anthropic_api, "/v1/responses": openai_api, gemini_api.PATH: gemini_api}


class Server(socketserver.ThreadingTCPServer):
    """Asks `answer(request, arrival_time)` for a step, and whether it is the last of its script."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # an interrupted agent hangs up
            super().handle()

    def log_message(self, *_):
        pass

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        arrived = time.monotonic()
        if not (api := APIS.get(self.path.partition("?")[0])):
            self.send_error(404)
            return
        request = api.parse(json.loads(data), self.headers)
        step, final = self.server.answer(request, arrived)
        if isinstance(step, Fail):
            _hold(step)
            headers, body = api.error(step, final)
            self._begin(step.status, {"content-type": "application/json"} | headers)
            self.wfile.write(json.dumps(body).encode())
        else:
            opening, *rest = api.events(step, request)
            self._begin(200, {"content-type": "text/event-stream"})
            self._stream(opening)
            _hold(step)
            self._stream(*rest)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, *events):
        self.wfile.write("".join(map(_event, events)).encode())


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def _hold(step):
    if step.after:
        step.after.wait()
    time.sleep(step.delay)
