"""Servers on 127.0.0.1: SeaweedFS for S3, and a front that delays and injects faults."""

import contextlib
import email.utils
import http.client
import json
import os
import re
import socket
import subprocess
import threading
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

KEY, SECRET = "tester", "opensesame/+123"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def from_folder(self, fault):
        path = self.server.folder / urllib.parse.unquote(self.path.split("?")[0][1:])
        if not path.is_file():
            return 404, {}, b""
        stat = path.stat()
        headers = {
            "ETag": f'"{stat.st_mtime_ns}"',
            "Last-Modified": email.utils.formatdate(stat.st_mtime, usegmt=True),
        }
        asked = re.fullmatch(r"bytes=(\d*)-(\d+)", self.headers.get("Range", ""))
        if not asked or fault == "no ranges":
            return 200, headers, path.read_bytes()
        first = int(asked[1]) if asked[1] else max(stat.st_size - int(asked[2]), 0)
        first += fault == "shifted"
        with path.open("rb") as file:
            file.seek(first)
            body = file.read(int(asked[2]) + 1 - first if asked[1] else -1)
        headers["Content-Range"] = f"bytes {first}-{first + len(body) - 1}/{stat.st_size}"
        return (206, headers, body) if body else (416, {}, b"")

    def from_upstream(self, body):
        headers = {key: value for key, value in self.headers.items() if key != "Expect"}
        with contextlib.closing(http.client.HTTPConnection(*self.server.upstream)) as connection:
            connection.request(self.command, self.path, body, headers)
            answer = connection.getresponse()
            own = {"content-length", "transfer-encoding", "date", "server", "connection"}
            kept = {key: value for key, value in answer.getheaders() if key.lower() not in own}
            return answer.status, kept, answer.read()

    def answer(self):
        server = self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if len(sent) < int(self.headers.get("Content-Length", 0)):
            raise ConnectionError
        server.log.append((self.command, self.path, dict(self.headers)))
        server.clients.add(self.client_address)
        fault = server.fault(self.command, self.path)
        if fault == "stall":
            self.close_connection = True
            self.rfile.read(1)  # Until the client gives up.
            return
        if isinstance(fault, int | tuple):
            status, headers, body = fault if isinstance(fault, tuple) else (fault, {}, b"")
        elif server.upstream:
            status, headers, body = self.from_upstream(sent)
        else:
            status, headers, body = self.from_folder(fault)
        self.close_connection = fault in ("short", "lost")
        if fault == "lost":
            return
        self.send_response(status)
        for key, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(key, value)
        self.end_headers()
        server.sent += self.wfile.write(body[: len(body) // 2] if fault == "short" else body)

    do_GET = do_PUT = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


class Front(ThreadingHTTPServer):
    """Serves the current folder, or passes requests on. `fault(method, path)` gives None, a status,
    a whole answer, or "short", "stall", "lost", "shifted" or "no ranges"."""

    request_queue_size = 256

    def __init__(self, upstream=None, context=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.folder, self.upstream = Path.cwd(), upstream
        self.url = f"http{'s' * bool(context)}://127.0.0.1:{self.server_port}"
        self.fault = lambda method, path: None
        self.log, self.busy, self.clients, self.sent = [], [], set(), 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, *arguments):
        self.busy.append(1)
        try:
            super().finish_request(*arguments)
        finally:
            self.busy.pop()

    def settle(self):
        """Until all that a killed client had sent has been passed on."""
        time.sleep(0.03)
        while self.busy:
            time.sleep(0.01)

    def handle_error(self, *_):
        """Clients go away."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


@contextlib.contextmanager
def seaweed(folder):
    """Gives the address of its S3 server, once that listens."""
    actions = ["Admin", "Read", "Write", "List"]
    identities = [
        {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": actions},
        {"name": "anonymous", "actions": ["Read:public", "List:public"]},
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [
        f"{kind}.port{end}" for kind in ("s3", "master", "volume", "filer") for end in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    flags = ports | {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "dir": folder,
        "master.telemetry": "false",
        "master.raftHashicorp": "true",
        "master.electionTimeout": "1s",
        "master.heartbeatInterval": "100ms",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 100,
        "filer.localSocket": folder / "filer.sock",
        "s3.localSocket": folder / "s3.sock",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    command = ["weed", "server", "-s3", *(f"-{key}={value}" for key, value in flags.items())]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, cwd=folder, env=environment)
    try:
        address = ("127.0.0.1", ports["s3.port"])
        for _ in range(1200):
            assert server.poll() is None, (folder / "log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex(address) == 0:
                    break
            time.sleep(0.1)
        yield address
    finally:
        server.kill()
        server.wait()
