"""Reach each service through obstore, with the endpoint and the credentials that its own tools would use."""

import base64
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from mixkit.errors import MixkitError, require
from mixkit.remote import failures
from mixkit.remote.failures import Missing, retrying
from mixkit.remote.objects import Changed, RemoteObject
from mixkit.urls import with_secrets

_BLOCK_BYTES = 1 << 18
_CREDENTIALS_LAST = timedelta(minutes=5)
_HUB_URL = re.compile(
    r"(?P<root>hf://datasets/(?P<name>[^/]+/[^/@]+)(?:@(?P<revision>refs/(?:convert|pr)/[^/]+|[^/]+))?)/?(?P<key>.*)",
    re.DOTALL,
)
_AWS = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, for an account that may read it."
_GOOGLE = (
    "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS. "
    "For a public bucket, set GOOGLE_SKIP_SIGNATURE=true."
)
_HUB = "Check its name, accept any terms on its page, and set HF_TOKEN or run `hf auth login`."
_WEB = "Give a URL that is signed, and has not expired. A manifest records none of that."


@dataclass(frozen=True)
class _Client:
    store: Any
    credentials: str
    """The remedy for a refusal."""


class Services:
    """Lists and reads objects. It keeps a client for each bucket, and may be used from several threads."""

    def __init__(self) -> None:
        self._clients: dict[str, _Client] = {}
        self._commits: dict[str, str] = {}
        self._lock = threading.Lock()

    def objects(self, url: str) -> list[RemoteObject]:
        """List the object at a URL or, if there is none or it ends in a slash, all those below it."""
        if url.startswith("hf:"):
            return retrying(url, lambda: self._on_the_hub(url), _HUB)
        client, key = self._client(RemoteObject(url, 0, ""))
        if url.startswith("http"):
            options = {
                "head": with_secrets(url) == url
            }  # a signature holds for GET alone, whose body is left
            meta = retrying(url, lambda: client.store.get(key, options=options).meta, client.credentials)
            return [RemoteObject(url, meta["size"], _etag(meta))]
        with suppress(Missing):
            if key and not key.endswith("/"):
                meta = retrying(url, lambda: client.store.head(key), client.credentials)
                if meta["size"]:
                    return [RemoteObject(url, meta["size"], _etag(meta))]
        listed = retrying(
            url, lambda: client.store.list(key.strip("/") or None).collect(), client.credentials
        )
        bucket = "/".join(url.split("/")[:3])
        return [RemoteObject(f"{bucket}/{each['path']}", each["size"], _etag(each)) for each in listed]

    def read(self, wanted: RemoteObject, start: int, stop: int, write: Callable[[bytes], object]) -> str:
        """Hand each byte of a range to `write` once, however often the transfer breaks. Give the version."""
        (client, key), at = self._client(wanted), start
        is_on_hub = wanted.url.startswith("hf:")  # where the commit is part of the address

        def request() -> str:
            nonlocal at
            options: dict[str, Any] = {"range": (at, stop)} if (at, stop) != (0, wanted.size) else {}
            if wanted.version and not is_on_hub:
                options["version"] = wanted.version
            if wanted.etag.startswith('"') and wanted.url.startswith(("s3:", "gs:")):
                options["if_match"] = wanted.etag
            answer = client.store.get(key, options=options)
            meta = answer.meta
            if not is_on_hub and _etag(meta).strip('"') != wanted.etag.strip('"'):
                raise Changed(wanted.url)
            if meta["size"] > wanted.size:
                raise Changed(wanted.url)
            for block in answer.stream(_BLOCK_BYTES):
                write(block)
                at += len(block)
            if at < stop:
                raise ConnectionError
            version = wanted.version or meta["version"] or ""
            return (
                "" if version == "null" else version
            )  # as S3 calls the objects of a bucket without versions

        try:
            return retrying(wanted.url, request, client.credentials, lambda: at)
        except Missing:
            raise Changed(wanted.url) from None

    def _client(self, wanted: RemoteObject) -> tuple[_Client, str]:
        """Give an object's client, and its key there."""
        scheme, _, rest = wanted.url.partition("://")
        place, _, key = rest.partition("/")
        if scheme == "hf":
            found = _hub_url(wanted.url)
            place, key = f"{found['name']}/resolve/{quote(wanted.version, safe='')}", found["key"]
        elif scheme in ("http", "https"):
            place, key = with_secrets(wanted.url), ""
        with self._lock:
            if (name := f"{scheme} {place}") not in self._clients:
                connect = {"s3": _s3, "gs": _google, "hf": _hub}.get(scheme, _web)
                self._clients[name] = retrying(
                    wanted.url, lambda: connect(place), _REMEDIES.get(scheme, _WEB)
                )
            return self._clients[name], key

    def _on_the_hub(self, url: str) -> list[RemoteObject]:
        """List at one commit, so that a push meanwhile changes nothing."""
        api, found = require("huggingface_hub", "remote").HfApi(_hub_endpoint()), _hub_url(url)
        root, name, key = found["root"], found["name"], found["key"]
        if root not in self._commits:
            revision = unquote(found["revision"] or "main").replace("~parquet", "refs/convert/parquet")
            self._commits[root] = api.dataset_info(name, revision=revision, expand=["sha"], timeout=60).sha
        at = {"revision": self._commits[root], "repo_type": "dataset"}

        def entries() -> Iterator[Any]:
            folder, _, last = key.rpartition("/")
            if last and "." in last:  # the Hub lists folders only
                beside = api.list_repo_tree(name, folder or None, **at)
                if same := [each for each in beside if each.path == key and hasattr(each, "size")]:
                    yield from same
                    return
            yield from api.list_repo_tree(name, key.strip("/") or None, recursive=True, **at)

        return [
            RemoteObject(
                f"{root}/{each.path}",
                each.size,
                f"sha256:{each.lfs.sha256}" if each.lfs else each.blob_id,
                self._commits[root],
            )
            for each in entries()
            if hasattr(each, "size")
        ]


_REMEDIES = {"s3": _AWS, "gs": _GOOGLE, "hf": _HUB}


def _etag(meta: dict[str, Any]) -> str:
    return str(meta["e_tag"] or meta["last_modified"].isoformat())


def _hub_url(url: str) -> re.Match[str]:
    if not (found := _HUB_URL.fullmatch(url)):
        raise MixkitError("it names no data set.", "Give hf://datasets/OWNER/NAME.", path=url)
    return found


def _hub_endpoint() -> str:
    default: str = require("huggingface_hub", "remote").constants.ENDPOINT
    return os.environ.get("HF_ENDPOINT", default).rstrip("/")


def _options(**client: object) -> dict[str, Any]:
    """Give the options of every client. obstore would otherwise end any transfer after 30 seconds."""
    waits = {"init_backoff": failures.FIRST_WAIT_S, "max_backoff": failures.LONGEST_WAIT_S}
    return {
        "client_options": {"allow_http": True, "timeout": "7d", "read_timeout": "60s", **client},
        "retry_config": {
            "max_retries": failures.RETRIES,
            "retry_timeout": timedelta(minutes=4),
            "backoff": {"base": 2, **{key: timedelta(seconds=wait) for key, wait in waits.items()}},
        },
    }


def _stores() -> Any:
    return require("obstore.store", "remote")


def _s3(bucket: str) -> _Client:
    """Let botocore find the settings: obstore reads no profile, and cannot follow a bucket to its region."""
    stores, botocore = _stores(), require("botocore", "remote")
    session = require("botocore.session", "remote").Session()
    credentials = session.get_credentials()
    config = botocore.config.Config(
        signature_version=None if credentials else botocore.UNSIGNED, retries={"max_attempts": 1}
    )
    client = session.create_client("s3", os.environ.get("AWS_REGION") or None, config=config)
    region = client.meta.region_name
    with suppress(botocore.exceptions.BotoCoreError):  # the first real request reports it
        try:
            answer = client.head_bucket(Bucket=bucket)
        except botocore.exceptions.ClientError as error:  # a refusal names the region too
            answer = error.response
        region = answer["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region", region)
    region = "us-east-1" if region == "aws-global" else region
    endpoint = session.create_client("s3", region, config=config).meta.endpoint_url

    def current() -> dict[str, object]:
        frozen = credentials.get_frozen_credentials()
        return {
            "access_key_id": frozen.access_key,
            "secret_access_key": frozen.secret_key,
            "token": frozen.token,
            "expires_at": datetime.now(UTC) + 2 * _CREDENTIALS_LAST,
        }

    signing = {"credential_provider": current} if credentials else {"skip_signature": True}
    store = stores.S3Store(bucket, endpoint=endpoint, region=region, **signing, **_options())
    found = "The AWS credentials were refused." if credentials else "No AWS credentials were found."
    return _Client(store, f"{found} {_AWS}")


def _google(bucket: str) -> _Client:
    emulator = {}
    if host := os.environ.get("STORAGE_EMULATOR_HOST"):  # with a token at hand, none is asked for
        emulator = {"base_url": host if "://" in host else f"http://{host}", "bearer_token": "emulator"}
    return _Client(_stores().GCSStore(bucket, **emulator, **_options()), _GOOGLE)


def _hub(place: str) -> _Client:
    token = require("huggingface_hub", "remote").get_token()
    options = _options(default_headers={"Authorization": f"Bearer {token}"} if token else {})
    remedy = f"The data set is gated or private. {_HUB}"
    return _Client(_stores().HTTPStore(f"{_hub_endpoint()}/datasets/{place}", **options), remedy)


def _web(url: str) -> _Client:
    login, _, host = (parts := urlsplit(url)).netloc.rpartition("@")
    headers = (
        {"Authorization": f"Basic {base64.b64encode(unquote(login).encode()).decode()}"} if login else {}
    )
    address = parts._replace(netloc=host, fragment="").geturl()
    return _Client(_stores().HTTPStore(address, **_options(default_headers=headers)), _WEB)
