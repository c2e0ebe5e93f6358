"""Manifests that are damaged, and well-formed ones that a builder with a bug could write."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from fault_injections.edit import Edit
from fault_injections.fault import fault
from mixkit.arms import HeldOut, Manifest
from mixkit.arms.manifest import Configured
from mixkit.corpus import Span

_SURPLUS = 10**9


def _forge_domain(edit: Edit, manifest: Manifest, name: str, **changes: Any) -> Path:
    domain = replace(manifest.domains[name], **changes)
    edit.forge(replace(manifest, domains=manifest.domains | {name: domain}))
    return edit.scene.arm / domain.folder


@fault("bad-manifest")
def deleted_manifest(edit: Edit) -> None:
    edit.manifest().unlink()


@fault("bad-manifest")
def truncated_manifest(edit: Edit) -> None:
    path = edit.manifest()
    os.truncate(path, edit.rng.randrange(len(path.read_bytes().rstrip())))


@fault("bad-manifest")
def edited_manifest(edit: Edit) -> None:
    path = edit.manifest()
    path.write_text(path.read_text().replace('"text_bytes": ', '"text_bytes": 1', 1))


@fault("bad-manifest")
def manifest_as_fifo(edit: Edit) -> None:
    (path := edit.manifest()).unlink()
    os.mkfifo(path)


@fault("bad-manifest")
def file_recorded_twice(edit: Edit) -> None:
    manifest = edit.recorded()
    name, domain = edit.choose(list(manifest.domains.items()))
    _forge_domain(edit, manifest, name, files=(*domain.files, domain.files[0]))


@fault("wrong-total")
def miscounted_domain(edit: Edit) -> Path:
    manifest = edit.recorded()
    return _forge_domain(edit, manifest, edit.choose(list(manifest.domains)), text_bytes=_SURPLUS)


@fault("wrong-total")
def miscounted_arm(edit: Edit) -> Path:
    edit.forge(replace(edit.recorded(), text_bytes=_SURPLUS))
    return edit.scene.arm


@fault("wrong-share")
def other_shares_asked(edit: Edit) -> None:
    manifest = edit.recorded()
    first, *rest = manifest.domains
    asked = {first: -0.37, edit.choose(rest): 0.37}  # uneven, so that no lost file makes it true
    step = manifest.domains[first].asked
    domains = {
        name: replace(domain, asked=domain.asked + step * asked.get(name, 0))
        for name, domain in manifest.domains.items()
    }
    edit.forge(replace(manifest, domains=domains))


@fault("run-drift")
def run_smaller_than_a_file(edit: Edit) -> Path:
    manifest = edit.recorded()
    edit.choose(list(manifest.domains)[1:])  # one domain cannot drift
    edit.forge(replace(manifest, run_bytes=10))
    return edit.scene.arm


def _forge_piece(edit: Edit, spans: Callable[[HeldOut], tuple[Span, ...]]) -> Path:
    """Record a domain's largest file as a piece of a source with a held-out slice."""
    manifest = edit.recorded()
    name, domain = edit.choose([pair for pair in manifest.domains.items() if pair[1].held_out])
    held, (*rest, largest) = domain.held_out[0], sorted(domain.files, key=lambda file: file.text_bytes)
    piece = msgspec.structs.replace(largest, source=held.source, source_digest=held.digest, spans=spans(held))
    _forge_domain(edit, manifest, name, files=(*rest, piece))
    path = edit.claim(edit.scene.arm / piece.path)
    edit.claim(Path(os.path.realpath(path)))
    return path


@fault("held-out-text")
def piece_cut_across_held_out_text(edit: Edit) -> Path:
    return _forge_piece(edit, lambda held: (Span(0, held.text_bytes),))


@fault("held-out-text")
def piece_larger_than_its_cut(edit: Edit) -> Path:
    return _forge_piece(edit, lambda held: (Span(held.text_bytes, held.text_bytes),))


@fault("changed-settings")
def held_out_seed_edited(edit: Edit) -> Path:
    manifest = edit.recorded()
    edit.forge(replace(manifest, configured=Configured(tuple(manifest.domains), {})))
    edit.configure("[held_out]\nseed = 1")
    return edit.scene.arm
