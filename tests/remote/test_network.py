"""Each fault ends in a retry or a clear error, and no secret is written anywhere."""

import json
import logging
from collections import Counter
from pathlib import Path

import pytest

from mixkit import MixkitError
from mixkit.remote import Changed, Entry, Services, Store
from mixkit.remote.patterns import reached
from mixkit.runtime import Reporter
from tests.remote.corpora import encoded, rows, shards, tree
from tests.remote.servers import KEY_ID, SECRET, TOKEN


def fetched(url, folder="store"):
    """List a URL and fetch all of it. Give each file's content by its last two parts."""
    services = Services()
    entries = [Entry((each,)) for each in reached(url, services.objects)]
    copies = (each.objects[0] for each in Store(Path(folder), Reporter(), services).fetch(entries, url))
    return {"/".join(each.url.split("/")[-2:]): Path(each.source).read_bytes() for each in copies}


def is_download(request):
    return request.method == "GET" and ".jsonl" in request.path and "/resolve/" not in request.path


@pytest.fixture(params=["s3", "hub"])
def service(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("fault", ["drop", "cut", "short", 429, 503])
def test_a_passing_fault_is_tried_again(service, fault):
    service.put(files := shards("web", 9))
    tries = Counter()

    def first_two(request):
        tries[request.method, request.path] += 1
        return fault if tries[request.method, request.path] <= 2 and request.method == "GET" else None

    service.proxy.fault, service.proxy.page_size = first_two, 4
    assert fetched(f"{service.url}/web/") == files
    assert (
        len({it.path for it in service.proxy.requests if "cursor" in it.path or "continuation" in it.path})
        >= 1
    )


@pytest.mark.parametrize(
    ("fault", "said"), [("drop", "connection keeps failing"), (503, "keeps answering 503"), (403, "refused")]
)
def test_a_later_page_that_keeps_failing_is_an_error(service, fault, said):
    service.put(shards("web", 9))
    service.proxy.page_size = 4
    service.proxy.fault = lambda it: fault if "cursor" in it.path or "continuation" in it.path else None
    with pytest.raises(MixkitError, match=said):
        fetched(f"{service.url}/web")


def test_a_download_goes_on_from_where_it_broke(service):
    service.put(files := shards("web", 1, count=3000))
    faults = iter(["cut"])
    service.proxy.fault = lambda request: next(faults, 503) if is_download(request) else None
    with pytest.raises(MixkitError, match="goes on from what it has"):
        fetched(f"{service.url}/web")
    assert not list(Path("store").rglob("*.jsonl"))
    service.proxy.reset()
    assert fetched(f"{service.url}/web") == files
    assert service.proxy.sent < 0.7 * len(files["web/000.jsonl"])


def test_an_object_that_changes_in_mid_read_is_an_error(s3):
    s3.put(shards("web", 1, count=3000))
    other, faults = {"web/000.jsonl": encoded("", rows("other", 3000))}, iter(["cut"])
    s3.proxy.fault = lambda request: (
        (next(faults, None) or (s3.put(other) and None)) if is_download(request) else None
    )
    with pytest.raises(Changed, match=f"{s3.url}/web/000.jsonl"):
        fetched(f"{s3.url}/web")
    assert fetched(f"{s3.url}/web") == other


def test_a_file_from_the_hub_must_have_its_hash(hub):
    commit = hub.put(files := shards("web", 1))

    def damage(request):
        if is_download(request):
            hub.server.commits[commit] = {"web/000.jsonl": files["web/000.jsonl"].upper()}

    hub.proxy.fault = damage
    with pytest.raises(MixkitError, match="another hash"):
        fetched(hub.url)


def test_a_gated_or_missing_data_set_says_what_to_do(hub, run, monkeypatch):
    hub.put(files := shards("web", 2))
    hub.server.gated.add(hub.name)
    assert fetched(f"{hub.url}@main/web/001.jsonl") == {"web/001.jsonl": files["web/001.jsonl"]}
    monkeypatch.delenv("HF_TOKEN")
    for url, said in (
        (hub.url, "gated"),
        (f"{hub.url}-x", "does not exist"),
        (f"{hub.url}@v9", "no such revision"),
    ):
        assert said in run(f"inspect --corpus web={url}", status=2).stderr


def test_credentials_come_from_a_profile_or_are_asked_for(s3, run, monkeypatch, tmp_path):
    s3.put(files := shards("web", 2))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert fetched(s3.url, "public") == files
    s3.proxy.fault = lambda request: None if "authorization" in request.headers else 403
    assert "No AWS credentials were found" in run(f"inspect --corpus web={s3.url}/web", status=2).stderr
    Path("keys").write_text(f"[lab]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "keys"))
    monkeypatch.setenv("AWS_PROFILE", "lab")
    assert fetched(s3.url) == files
    monkeypatch.setenv("AWS_PROFILE", "misspelt")
    assert "AWS_PROFILE" in run(f"inspect --corpus web={s3.url}/web", status=2).stderr


def test_a_bucket_is_followed_to_its_region(s3):
    name = f"{s3.name}-far"
    s3.client.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": "eu-west-3"})
    s3.client.put_object(Bucket=name, Key="web/a.txt", Body=b"Text.")
    assert fetched(f"s3://{name}/web") == {"web/a.txt": b"Text."}
    assert "/eu-west-3/" in s3.proxy.requests[-1].headers["authorization"]


def test_google_cloud_storage_is_read_at_its_emulators_address(s3):
    s3.put(files := shards("web", 3))  # its XML API lists and reads as S3 does
    assert fetched(f"gs://{s3.name}/web/*.jsonl") == files
    assert all(request.path.startswith(f"/{s3.name}") for request in s3.proxy.requests)


def test_no_secret_is_written_anywhere(s3, hub, run, caplog, tmp_path):
    caplog.set_level(logging.INFO)
    s3.put(
        shards("web", 3)
        | shards("code", 3)
        | {"quiz.jsonl": encoded("", [{"question": it["text"]} for it in rows("q", 3)])}
    )
    hub.put(shards("data", 3))
    web, signed = f"{s3.proxy.url}/{s3.name}", f"?Expires=9&Signature={SECRET}"
    with_password = web.replace("//", f"//me:{SECRET}@")
    corpus = f"--corpus a={web}/web/000.jsonl{signed} --corpus b={with_password}/web/001.jsonl"
    corpus += f" --corpus c={s3.url}/code --corpus d={hub.url}"
    s3.proxy.fault = lambda it: 403 if "web/000" in it.path and SECRET not in it.path else None
    said = [
        run(f"inspect {corpus}"),
        run(f"build-arm {corpus} --price uniform --eval {web}/quiz.jsonl{signed} --out arm --json"),
        run(f"verify arm --eval {web}/quiz.jsonl{signed}"),
        run(f"estimate {corpus} --eval {web}/quiz.jsonl{signed}"),
        run("report"),
        run(f"inspect --corpus {web}/web/000.jsonl{signed}", status=2),
        run(f"inspect --corpus a=s3://{KEY_ID}:{SECRET}/x@{s3.name}/web", status=2),
    ]
    assert any(it.headers.get("authorization", "").startswith("Basic") for it in s3.proxy.requests)
    assert json.loads(said[1].stdout)["ok"]
    for status in (403, 503):
        for proxy in (s3.proxy, hub.proxy):
            proxy.fault = lambda request, status=status: status if is_download(request) else None
        for url in (f"{web}/web/002.jsonl{signed}", f"{s3.url}/web", hub.url):
            said.append(run(f"inspect --corpus a={url} --store other", status=2))
    Path("broken.toml").write_text(f"web = {web}/web/000.jsonl{signed}")
    said.append(run("inspect --config broken.toml", status=2))
    Path("broken.toml").unlink()
    written = {name: content + name.encode() for name, content in tree(tmp_path).items()}
    written |= {"log": caplog.text.encode()} | {at: each.output.encode() for at, each in enumerate(said)}
    for secret in (SECRET, KEY_ID, TOKEN):
        assert [name for name, content in written.items() if secret.encode() in content] == []


def test_a_web_server_that_gives_only_whole_files_serves(s3, run):
    files, url = shards("web", 1, count=1500), f"{s3.proxy.url}/{s3.name}/web/000.jsonl"
    s3.put(files)
    s3.proxy.fault = lambda request: request.headers.pop("range", None) and None
    web = json.loads(run(f"inspect --corpus web={url}?token=t --no-duplicates --json").stdout)["domains"][
        "web"
    ]
    assert (web["documents"], web["exact"]) == (1500, True)
