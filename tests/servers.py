"""A web server on the loopback interface, whose answers a test can change."""

import contextlib
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    """Serves server.data at any path, unless server.meddle(handler) has answered and returns true."""

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.server.sent += len(body)
            self.wfile.write(body)
        return True

    @property
    def asked(self):
        """The range's start and end, if there is one."""
        found = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        return found and (int(found[1]), int(found[2]) + 1)

    def serve(self, start, end, headers=None):
        data = self.server.data
        part = data[start:end]
        told = {"Content-Range": f"bytes {start}-{start + len(part) - 1}/{len(data)}"}
        return self.answer(206, part, told | ({"ETag": zlib.crc32(data)} if headers is None else headers))

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        with contextlib.suppress(ConnectionError):  # the client may have given up
            if self.server.meddle(self):
                return
            if self.asked:
                self.serve(*self.asked)
            else:
                self.answer(200, self.server.data, {"ETag": zlib.crc32(self.server.data)})

    do_HEAD = do_POST = do_GET

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(data, meddle=lambda handler: False):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.data, server.meddle, server.paths, server.sent = data, meddle, [], 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
