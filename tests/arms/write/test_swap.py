from pathlib import Path

from mixkit.arms.paths import MANIFEST, MARKDOWN, ArmPaths
from mixkit.arms.write import swap


def commit(paths, text, *suffixes):
    with swap.claimed(paths):
        staged = swap.new_staging_folder(paths)
        sidecars = {suffix: paths.work / f"new{suffix}" for suffix in suffixes}
        for path in (staged / "data", *sidecars.values()):
            path.write_text(text)
        swap.commit(paths, staged, sidecars)
    return {str(path): path.read_text() for path in Path().rglob("*") if path.is_file()}


def test_a_tree_never_keeps_a_sidecar_of_the_tree_before_it():
    paths = ArmPaths.of("arm")
    files = ["arm/data", "arm.manifest.json", "arm.MANIFEST.md"]
    assert commit(paths, "old", MANIFEST, MARKDOWN) == dict.fromkeys(files, "old")
    assert commit(paths, "new", MANIFEST) == dict.fromkeys(files[:2], "new")
