"""An HTTP server that answers a client's model requests from a script."""

import json
import threading
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support.rig.apis import find_api
from support.rig.calls import Say


@contextmanager
def serve_model(listener, script, transcript):
    """Serve on the listening socket `listener` until the context exits."""
    with _ModelServer(listener, script, transcript) as model:
        threading.Thread(target=model.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            model.shutdown()


class _ModelServer(ThreadingHTTPServer):
    def __init__(self, listener, script, transcript):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self._script = script
        self._transcript = transcript
        self._lock = threading.Lock()

    def handle_model_request(self, api, request):
        with self._lock:
            request_number = self._log_request(request)
            if _is_auxiliary_request(request):
                return api.build_events(request_number, None, Say())
            return api.build_events(
                request_number, *self._script.get_reply(api.iter_results(request))
            )

    def _log_request(self, request):
        line = json.dumps(request, ensure_ascii=False)
        self._transcript.requests.append(line)
        with open(self._transcript.directory / "requests.jsonl", "a", encoding="utf-8") as log:
            print(line, file=log)
        return len(self._transcript.requests)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        api = find_api(path)
        if api is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        events = self.server.handle_model_request(api, json.loads(body))
        if path.endswith(":generateContent"):
            self._send_body("application/json", json.dumps(events[0]))
        else:
            self._send_body("text/event-stream", "".join(map(_format_sse_event, events)))

    def do_GET(self):
        self.send_error(HTTPStatus.NOT_FOUND)

    do_HEAD = do_GET

    def log_message(self, *args):
        pass

    def _send_body(self, content_type, text):
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _is_auxiliary_request(request):
    """Clients also ask for titles and summaries, offering one tool at most."""
    inline = [tool for item in request.get("input", []) for tool in item.get("tools", [])]
    groups = request.get("tools", []) + inline
    tool_lists = (
        group.get("functionDeclarations") or group.get("tools") or [group] for group in groups
    )
    return sum(map(len, tool_lists)) < 2


def _format_sse_event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
