"""Servers on loopback: S3, the Hub's API, and a proxy before either that counts bytes and injects faults."""

import hashlib
import http.client
import json
import re
import threading
import time
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

KEY_ID, SECRET, TOKEN = "AKIAMADEUPFORTESTS00", "made-up-secret-for-tests", "hf_madeUpTokenForTests"

Request = namedtuple("Request", "method path headers")


def environment(folder, s3, hub):
    """Give the variables under which no library finds real credentials, or reaches anything but these."""
    return {
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": "",
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": f"{folder}/aws-config",
        "AWS_SHARED_CREDENTIALS_FILE": f"{folder}/aws-credentials",
        "BOTO_CONFIG": f"{folder}/boto-config",
        "AWS_ENDPOINT_URL": s3,
        "STORAGE_EMULATOR_HOST": s3,
        "GCE_METADATA_HOST": s3.removeprefix("http://"),
        "GCE_METADATA_IP": s3.removeprefix("http://"),
        "HF_ENDPOINT": hub,
        "HF_TOKEN": TOKEN,
        "HF_HOME": f"{folder}/hf",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "no_proxy": "127.0.0.1",
        "NO_PROXY": "127.0.0.1",
    }


FOREIGN = re.compile(r"AWS_|GOOGLE_|HF_|HUGGING|MIXKIT_STORE|(https?|all)_proxy", re.IGNORECASE)
"""Matches the variables to remove first."""


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        self.server.answer(self)

    do_HEAD = do_POST = do_GET

    def log_message(self, *arguments):
        pass

    def reply(self, status, body=b"", headers=(), sent=None):
        """Send an answer, or only the first `sent` bytes of its body."""
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(body)} | dict(headers)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body[:sent])
        self.close_connection = sent is not None


class Proxy(Server):
    """Passes requests on. `fault(request)` may give a status, "drop", "cut" or "short" in place of None."""

    def __init__(self, target):
        self.target, self.lock = urlsplit(target).netloc, threading.Lock()
        self.reset()
        super().__init__()

    def reset(self):
        self.requests, self.sent, self.delay_s, self.page_size = [], 0, 0, None
        self.fault, self.at_once, self.most_at_once = lambda request: None, 0, 0

    def answer(self, handler):
        request = Request(handler.command, handler.path, {k.lower(): v for k, v in handler.headers.items()})
        with self.lock:
            self.requests.append(request)
            fault, self.at_once = self.fault(request), self.at_once + 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        time.sleep(self.delay_s)
        with self.lock:
            self.at_once -= 1
        if fault == "drop":
            handler.close_connection = True
        elif isinstance(fault, int):  # as S3 does, the body repeats what was sent
            handler.reply(fault, f"<Error><Code>Injected</Code>{request}</Error>".encode())
        else:
            self._pass_on(handler, request, fault)

    def _pass_on(self, handler, request, fault):
        path = request.path + (
            f"&max-keys={self.page_size}" if self.page_size and "list-type" in request.path else ""
        )
        connection = http.client.HTTPConnection(self.target)
        sent_body = handler.rfile.read(int(request.headers.get("content-length", 0)))
        connection.request(request.method, path, sent_body or None, request.headers)
        answer = connection.getresponse()
        body, headers = answer.read(), {name.title(): value for name, value in answer.getheaders()}
        connection.close()
        headers.pop("Connection", None)
        if fault == "short":  # and nothing in the answer shows it
            body = body[: len(body) // 2]
        if request.method != "HEAD":
            headers.pop("Transfer-Encoding", None)
            headers["Content-Length"] = len(body)
        sent = len(body) // 2 if fault == "cut" else None
        with self.lock:
            self.sent += len(body[:sent])
        handler.reply(answer.status, body, headers, sent)


class Hub(Server):
    """Serves data sets as the Hub does: commits, trees in pages, and files behind a signed redirect."""

    PAGE = 7

    def __init__(self):
        self.commits, self.heads, self.gated = {}, {}, set()
        super().__init__()

    def push(self, name, files):
        commit = hashlib.sha1(f"{name} {len(self.commits)}".encode()).hexdigest()
        self.commits[commit], self.heads[name] = dict(files), commit
        return commit

    def answer(self, handler):
        url = urlsplit(handler.path)
        if url.path.startswith("/cdn/"):
            _, _, commit, key = unquote(url.path).split("/", 3)
            return self._file(handler, self.commits[commit][key])
        found = re.fullmatch(
            r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/(revision|tree|resolve)/([^/]+))?/?(.*)", url.path
        )
        if not found or found[1] not in self.heads:
            return handler.reply(401, headers={"X-Error-Code": "RepoNotFound"})
        name, verb, revision, key = found[1], found[2], found[3] or "main", unquote(found[4])
        if (commit := self.heads[name] if revision == "main" else revision) not in self.commits:
            return handler.reply(404, headers={"X-Error-Code": "RevisionNotFound"})
        if verb == "tree":
            return self._tree(handler, self.commits[commit], key, url)
        if verb != "resolve":
            return handler.reply(200, json.dumps({"id": name, "sha": commit}).encode())
        if name in self.gated and handler.headers.get("Authorization") != f"Bearer {TOKEN}":
            return handler.reply(401, headers={"X-Error-Code": "GatedRepo"})
        if key not in self.commits[commit]:
            return handler.reply(404, headers={"X-Error-Code": "EntryNotFound"})
        return handler.reply(302, headers={"Location": f"/cdn/{commit}/{found[4]}?Signature={SECRET}"})

    def _tree(self, handler, files, folder, url):
        query, prefix = parse_qs(url.query), f"{folder}/" if folder else ""
        below = [key for key in sorted(files) if key.startswith(prefix)]
        if not below:
            return handler.reply(404, headers={"X-Error-Code": "EntryNotFound"})
        if query["recursive"][0].lower() == "false":
            below = [key for key in below if "/" not in key[len(prefix) :]]
        start, headers = int(query.get("cursor", [0])[0]), {}
        if start + self.PAGE < len(below):
            following = f"{url.path}?recursive={query['recursive'][0]}&cursor={start + self.PAGE}"
            headers["Link"] = f'<http://{handler.headers["Host"]}{following}>; rel="next"'
        entries = [
            {
                "type": "file",
                "path": key,
                "size": len(files[key]),
                "oid": hashlib.sha1(files[key]).hexdigest(),
            }
            | {
                "lfs": {
                    "oid": hashlib.sha256(files[key]).hexdigest(),
                    "size": len(files[key]),
                    "pointerSize": 130,
                }
            }
            for key in below[start : start + self.PAGE]
        ]
        return handler.reply(200, json.dumps(entries).encode(), headers)

    def _file(self, handler, content):
        headers = {"ETag": f'"{hashlib.md5(content).hexdigest()}"'}
        if not (wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", handler.headers.get("Range", ""))):
            return handler.reply(200, content, headers)
        start, last = int(wanted[1]), min(int(wanted[2] or len(content)), len(content) - 1)
        headers["Content-Range"] = f"bytes {start}-{last}/{len(content)}"
        return handler.reply(206, content[start : last + 1], headers)


def start_s3():
    """Start moto. Give it, with its address and a client that does not go through any proxy."""
    import logging

    import botocore.session
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    keys = {"aws_access_key_id": KEY_ID, "aws_secret_access_key": SECRET}
    return server, url, botocore.session.Session().create_client("s3", "us-east-1", endpoint_url=url, **keys)
