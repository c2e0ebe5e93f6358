"""Bytes fetched and wall time for an arm of 1% of a bucket, beside copying it first and `datasets` streaming.

    python evals/remote.py CORPUS WORK --peer PYTHON [--bucket 5GB] [--file 5MB]

Needs `minio` and `rclone` on the path, and a Python with `datasets` and `s3fs`. MinIO listens on loopback,
behind a relay that counts the bytes of its answers and can delay each request. Nothing else is contacted.
"""

import argparse
import io
import os
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from timing import MIXKIT, measure, print_table

from mixkit.corpus import expand, read_records
from mixkit.units import format_size, parse_size

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.remote.servers import FOREIGN, KEY_ID, SECRET, environment

# Each domain's format, its part of the bucket and its share of the arm.
DOMAINS = {
    "web": ("parquet", 0.5, 0.4),
    "prose": ("jsonl", 0.2, 0.2),
    "math": ("parquet", 0.2, 0.2),
    "code": ("jsonl", 0.1, 0.2),
}
RUN_BYTES, RUNS_A_DOCUMENT = 48, 64

STREAMING = """
import os, sys, datasets, pyarrow as pa, pyarrow.parquet as pq
domains, size, shuffle = eval(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "shuffled"
parts = [
    datasets.load_dataset(kind.rstrip("l"), data_files=f"s3://corpus/{name}/*", streaming=True)["train"]
    for name, (kind, _, _) in domains.items()
]
parts = [each.shuffle(seed=0) for each in parts] if shuffle else parts
texts, mix = [], iter(datasets.interleave_datasets(parts, [it[2] for it in domains.values()], seed=0))
for row in mix:
    texts.append(row["text"])
    if (size := size - len(row["text"])) <= 0:
        break
pq.write_table(pa.table({"text": texts}), "mix.parquet")
os._exit(0)  # closing the readers would sleep for seconds
"""


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 128

    def __init__(self, port):
        self.port, self.delay_s, self.sent, self.requests = port, 0, [], []
        super().__init__(("127.0.0.1", 0), None)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, client, address):
        with socket.create_connection(("127.0.0.1", self.port)) as server, suppress(OSError):
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._answers, args=(server, client), daemon=True).start()
            while request := client.recv(1 << 16):
                self.requests.append(1)
                time.sleep(self.delay_s)
                server.sendall(request)
            server.shutdown(socket.SHUT_RDWR)

    def _answers(self, server, client):
        buffer = memoryview(bytearray(1 << 20))
        with suppress(OSError):
            while size := server.recv_into(buffer):
                client.sendall(buffer[:size])
                self.sent.append(size)
            client.shutdown(socket.SHUT_RDWR)


@contextmanager
def minio(folder):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    settings = {
        "MINIO_ROOT_USER": KEY_ID,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [
        "minio",
        "server",
        "--quiet",
        "--certs-dir",
        folder / "certs",
        "--address",
        f"127.0.0.1:{port}",
        folder / "data",
    ]
    server = subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL)
    try:
        time.sleep(3)
        yield port
    finally:
        server.terminate()
        server.wait()


def shard(runs, kind, documents, rng):
    """Make documents that no other file has, from random runs of a real domain's text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    texts = runs[rng.integers(len(runs), size=documents * RUNS_A_DOCUMENT)].view(
        f"S{RUN_BYTES * RUNS_A_DOCUMENT}"
    )
    if kind == "jsonl":
        return b"".join(b'{"text": "%s"}\n' % text for text in texts.tolist())
    pq.write_table(
        pa.table({"text": pa.array(texts).cast(pa.string())}), out := io.BytesIO(), row_group_size=1000
    )
    return out.getvalue()


def fill(corpus, port, bucket_bytes, file_bytes):
    import botocore.session

    client = botocore.session.Session().create_client("s3", endpoint_url=f"http://127.0.0.1:{port}")
    if client.list_buckets()["Buckets"]:
        return
    client.create_bucket(Bucket="corpus")
    rng = np.random.default_rng(0)
    for name, (kind, part, _) in DOMAINS.items():
        rows = (row for path in expand([f"{corpus}/{name}"]) for row in read_records(path))
        text = np.frombuffer(
            " ".join(str(max(row.values(), key=lambda it: len(str(it)))) for row in rows).encode(), np.uint8
        )
        text = np.where((text < 32) | (text > 126) | (text == 34) | (text == 92), 32, text).astype(np.uint8)
        runs = text[: len(text) // RUN_BYTES * RUN_BYTES].view(f"S{RUN_BYTES}")
        documents = round(file_bytes * 1000 / len(shard(runs, kind, 1000, rng)))
        for number in range(round(part * bucket_bytes / file_bytes)):
            client.put_object(
                Bucket="corpus", Key=f"{name}/{number:05}.{kind}", Body=shard(runs, kind, documents, rng)
            )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path, help="Keeps the bucket between runs.")
    parser.add_argument("--peer", required=True)
    parser.add_argument("--bucket", type=parse_size, default="5GB")
    parser.add_argument("--file", type=parse_size, default="5MB")
    parser.add_argument("--only", default="", help="Run the rows whose names hold this.")
    given = parser.parse_args()
    work, size = given.work.absolute() / f"{given.bucket}-{given.file}", given.bucket // 100
    for name in filter(FOREIGN.match, list(os.environ)):
        del os.environ[name]

    def corpus(top):
        return [f"--corpus={name}={top}/{name}" for name in DOMAINS]

    build = [
        *MIXKIT,
        "build-arm",
        *(f"--share={name}={it[2]}" for name, it in DOMAINS.items()),
        f"--size={size}",
    ]
    streaming = [given.peer, "-c", STREAMING, repr(DOMAINS), size]
    copy = [
        "rclone",
        "copy",
        "--config=",
        "--transfers=16",
        "--ignore-checksum",
        "--s3-provider=Minio",
        "--s3-env-auth",
    ]
    rows = []
    with minio(work) as port, Relay(port) as relay:
        address = f"http://127.0.0.1:{relay.server_address[1]}"
        os.environ |= environment(work / "run", address, address) | {
            "HF_HUB_OFFLINE": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        }
        fill(given.corpus, port, given.bucket, given.file)
        ways = {
            "mixkit, a folder": [[*build, *corpus("s3://corpus")]],
            "mixkit, a stream": [[*build, *corpus("s3://corpus"), "--for=stream"]],
            "mixkit inspect": [[*MIXKIT, "inspect", *corpus("s3://corpus")]],
            "rclone copy, then mixkit, a folder": [
                [*copy, f"--s3-endpoint={address}", ":s3:corpus", "copy"],
                [*build, *corpus("copy")],
            ],
            "datasets streaming, shuffled": [[*streaming, "shuffled"]],
            "datasets streaming, the first files": [[*streaming, "in order"]],
        }
        for name, commands in ways.items():
            times = []
            for relay.delay_s in (0, 0.05) if given.only in name else ():
                (work / "run").mkdir()
                relay.sent, relay.requests = [], []
                try:
                    costs = [measure(command, work / "run") for command in commands]
                finally:
                    shutil.rmtree(work / "run")
                times += [
                    " + ".join(f"{it.wall_s:.1f}" for it in costs),
                    f"{sum(it.cpu_s for it in costs):.1f}",
                ]
            if times:
                rows.append((name, format_size(sum(relay.sent)), len(relay.requests), *times[:3]))
    print("An arm of {} from {}, in files of {}.".format(*map(format_size, (size, given.bucket, given.file))))
    print_table(("", "fetched", "requests", "wall s", "CPU s", "wall s, +50 ms"), rows)


if __name__ == "__main__":
    main()
