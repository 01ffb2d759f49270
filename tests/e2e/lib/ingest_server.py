"""Stands in for the API server that takes live reports, on a free loopback port.

usage: ingest_server.py STATUS|hang

It writes its port to ./port, and a line of JSON for each request to ./reports.jsonl. An answer
that is an error repeats the request's Authorization header.
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            return
        authorization = self.headers["Authorization"]
        request = {"path": self.path, "authorization": authorization, "body": json.loads(body)}
        with open("reports.jsonl", "ab", buffering=0) as reports:
            reports.write(json.dumps(request).encode() + b"\n")
        if sys.argv[1] == "hang":
            threading.Event().wait()
        answer = b"" if sys.argv[1] == "204" else authorization.encode()
        self.send_response(int(sys.argv[1]))
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
Path("port").write_text(str(server.server_port))
server.serve_forever()
