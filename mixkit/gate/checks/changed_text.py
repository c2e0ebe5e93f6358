"""Catch files whose text is no longer what was weighed and searched for leaks."""

from mixkit.arms import ArmFile, Shard
from mixkit.corpus import FileScan
from mixkit.gate.check import REBUILD, Assertions, Need, check
from mixkit.gate.checks.changed_size import FIX
from mixkit.gate.evidence import Evidence
from mixkit.units import count


@check("changed-text", Need.MANIFEST, Need.TEXT)
def changed_text(evidence: Evidence) -> Assertions:
    """Every file has the content that the manifest records."""
    for name, file in evidence.listed.items():
        if isinstance(file, Shard):
            if evidence.stream and (found := evidence.stream.checksums.get(name)):
                yield (
                    None
                    if found == file.checksum
                    else changed_text.finding(name, _other_shard(evidence, found), REBUILD)
                )
        elif scan := evidence.content.scans.get(name):
            same = (scan.digest, scan.text_bytes, scan.documents) == (
                file.digest,
                file.text_bytes,
                file.documents,
            )
            yield None if same else changed_text.finding(name, _difference(scan, file), FIX)


def _other_shard(evidence: Evidence, checksum: str) -> str:
    for shard in evidence.manifest.shards if evidence.manifest else ():
        if shard.checksum == checksum:
            return f"This holds what was built as {shard.path}, so the trainer reads it in another place."
    return "These are not the bytes that were built: the file was edited, reordered or replaced."


def _difference(scan: FileScan, file: ArmFile) -> str:
    if (scan.text_bytes, scan.documents) == (file.text_bytes, file.documents):
        return "The text has the recorded size, but another digest: it was edited or replaced."
    return (
        f"The file has {scan.text_bytes:,} text bytes in {count(scan.documents, 'document')}; "
        f"the manifest has {file.text_bytes:,} in {file.documents:,}."
    )
