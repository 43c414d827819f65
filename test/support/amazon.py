"""Amazon S3's documented replies, on loopback: a gateway to MinIO that a test can give rules."""

import contextlib
import http.client
import http.server
import threading
from dataclasses import dataclass
from email.message import Message
from urllib.parse import parse_qs, unquote, urlsplit


@dataclass
class Request:
    method: str
    key: str
    query: dict
    headers: Message

    @property
    def is_listing(self):
        return "list-type" in self.query


def error(status, code, message):
    return status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()


DENIED = error(403, "AccessDenied", "Access Denied")


class Gateway(http.server.ThreadingHTTPServer):
    """`rule` may answer a request with a status and a body. `missing` replaces MinIO's 404."""

    def __init__(self, minio):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behind, self.url = minio.address, f"http://127.0.0.1:{self.server_port}"
        self.requests, self.rule, self.missing = [], lambda request: None, None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def deny_listing(self):
        """Amazon then refuses a missing key too, so as not to give away what exists."""
        self.rule, self.missing = lambda request: request.is_listing and DENIED, DENIED

    @property
    def puts(self):
        return [request for request in self.requests if request.method == "PUT"]


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _answer(self):
        url, gateway = urlsplit(self.path), self.server
        key = unquote(url.path[1:]).partition("/")[2]
        request = Request(self.command, key, parse_qs(url.query), self.headers)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        gateway.requests.append(request)
        reply, headers = gateway.rule(request), {}
        if not reply:
            with contextlib.closing(http.client.HTTPConnection(gateway.behind)) as minio:
                minio.request(self.command, self.path, sent, dict(self.headers))
                response = minio.getresponse()
                reply, headers = (response.status, response.read()), dict(response.headers)
            if reply[0] == 404 and gateway.missing:
                reply, headers = gateway.missing, {}
        self.send_response_only(reply[0])
        headers.pop("Transfer-Encoding", None)
        for name, value in (headers | {"Content-Length": len(reply[1])}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply[1])

    do_GET = do_PUT = do_DELETE = _answer  # noqa: N815
