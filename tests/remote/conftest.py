import itertools
import os
import time
from types import SimpleNamespace

import pytest

from mixkit.remote import failures
from tests.remote import servers

_NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def _servers(tmp_path_factory):
    # huggingface_hub keeps the endpoint and the folders that it finds on import, so import it first.
    for library in ("obstore", "botocore", "huggingface_hub.constants", "moto.server"):
        pytest.importorskip(library)
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(servers.FOREIGN.match, list(os.environ)):
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        moto, url, client = servers.start_s3()
        hub = servers.Hub()
        proxies = servers.Proxy(url), servers.Proxy(hub.url)
        for name, value in servers.environment(
            tmp_path_factory.mktemp("home"), *(it.url for it in proxies)
        ).items():
            patch.setenv(name, value)
        patch.setattr(failures, "FIRST_WAIT_S", 0.001)
        patch.setattr(failures, "LONGEST_WAIT_S", 0.004)
        patch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(**vars(time) | {"sleep": int}))
        yield client, hub, *proxies
        for server in (hub, *proxies):
            server.close()
        moto.stop()


@pytest.fixture
def s3(_servers):
    """A new bucket. `put` fills it, and `proxy` stands between it and mixkit."""
    client, _, proxy, _ = _servers
    name = f"bucket{next(_NUMBERS)}"
    client.create_bucket(Bucket=name)
    proxy.reset()

    def put(files):
        for key, content in files.items():
            client.put_object(Bucket=name, Key=key, Body=content, ACL="public-read")
        return sum(map(len, files.values()))

    return SimpleNamespace(name=name, url=f"s3://{name}", client=client, proxy=proxy, put=put)


@pytest.fixture
def hub(_servers):
    _, server, _, proxy = _servers
    name = f"owner/set-{next(_NUMBERS)}"
    proxy.reset()
    return SimpleNamespace(
        name=name,
        url=f"hf://datasets/{name}",
        server=server,
        proxy=proxy,
        put=lambda it: server.push(name, it),
    )


@pytest.fixture
def run(cli):
    """Run a command, given as one line, that must end with this status."""

    def run(line, *more, status=0):
        result = cli(*line.split(), *more)
        assert result.exit_code == status, result.output
        return result

    return run
