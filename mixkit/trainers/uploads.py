"""Check the copy of an arm that the user has put at a URL, before a trainer is sent there."""

from mixkit.errors import MixkitError
from mixkit.gate import VerifiedArm
from mixkit.remote import Services
from mixkit.remote.patterns import fixed_part
from mixkit.units import count, listed
from mixkit.urls import is_url, public


def checked_upload(arm: VerifiedArm, url: str) -> str:
    """Refuse a URL unless it holds the arm's files, with their sizes, and no others."""
    if not is_url(url) or url.startswith("http") or fixed_part(url := public(url).rstrip("/")) != url:
        raise MixkitError("expected an s3://, gs:// or hf:// URL, and no glob.", setting="uploaded")
    found = {each.url[len(url) + 1 :]: each.size for each in Services().objects(f"{url}/") if each.size}
    files = {each.path: each.disk_bytes for each in arm.manifest.files}
    files |= {each.path: each.disk_bytes for each in arm.manifest.shards}
    faults = {
        "missing": [name for name in files if name not in found],
        "of another size": [name for name in files if found.get(name, files[name]) != files[name]],
        "not the arm's": [name for name in found if name not in files and not name.startswith(".")],
    }
    if said := [
        f"{count(len(found), 'file')} {why} ({listed(found)})" for why, found in faults.items() if found
    ]:
        remedy = f"Copy {arm.path} there, with links followed, and delete the rest."
        raise MixkitError(f"it is no copy of the arm: {'; '.join(said)}.", remedy, path=url)
    return url
