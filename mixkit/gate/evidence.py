"""Gather all that the checks look at: the arm's files, their text, its manifest and the user's settings."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from mixkit.arms import ArmFile, Manifest, Shard, load_manifest
from mixkit.arms.configured import configured_name
from mixkit.arms.known import is_built
from mixkit.arms.layouts import LAYOUTS, layout_for
from mixkit.arms.paths import ArmPaths
from mixkit.config import LeakSettings, Project, Trainer, Unconfigured, Waiver
from mixkit.corpus import ReadOptions, converted_options
from mixkit.errors import Message, MixkitError, Setting
from mixkit.gate.content import Content, read_content
from mixkit.gate.eval_links import EvalLink, find_eval_links
from mixkit.gate.held_out import HeldOutSearch, kept_sets, search_held_out, shard_matcher
from mixkit.gate.requests import VerifyRequest, was_built
from mixkit.gate.stream import Stream, read_stream
from mixkit.gate.tree import TOP, Tree, walk
from mixkit.leaks import EvalIndex, Leak, build_index, eval_sets, waives
from mixkit.runtime import Runtime, Stamp


@dataclass(frozen=True)
class Evidence:
    """What was found in one arm, and what it is held to."""

    tree: Tree
    manifest: Manifest | None
    manifest_error: MixkitError | None
    """Why an arm that mixkit built has no usable manifest."""
    listed: dict[str, ArmFile | Shard]
    """The manifest's files, by name."""
    content: Content
    structure_only: bool
    """True when no file was read, and `content` is empty."""
    index: EvalIndex | None
    trainer: Trainer
    waivers: tuple[Waiver, ...]
    run_sizes: tuple[int, ...]
    trainer_name: str
    """The trainer that is named now, or else the one that the arm was built for."""
    tokenizer: str | None
    project: Project
    held_out: HeldOutSearch
    stream: Stream | None
    """For an arm that is read in sorted order, unless no content was read."""

    @cached_property
    def stamps(self) -> dict[str, Stamp]:
        """Every regular file, by name."""
        return {name: stamp for stamps in self.tree.files.values() for name, stamp in stamps.items()}

    @cached_property
    def names(self) -> list[str]:
        """Every entry that is not an ordinary folder."""
        return [*self.stamps, *self.tree.irregular]

    @cached_property
    def unread(self) -> list[str]:
        """The entries whose text could not be counted. They are never taken for empty."""
        return [*self.tree.irregular, *self.content.problems]

    @cached_property
    def sizes(self) -> dict[str, list[int]]:
        """The text bytes of each file, by top-level folder. A stream has one for each domain."""
        if self.stream and self.stream.labelled:
            return {self._folders.get(name, name): [size] for name, size in self.stream.totals(False).items()}
        scans = self.content.scans
        return {
            folder: [scan.text_bytes for scan in map(scans.get, stamps) if scan]
            for folder, stamps in self.tree.files.items()
        }

    @cached_property
    def amounts(self) -> dict[str, int]:
        """How much each folder or domain holds, in the unit of the shares."""
        if self.stream and self.stream.labelled and self.stream.in_tokens:
            return {
                self._folders.get(name, name): tokens for name, tokens in self.stream.totals(True).items()
            }
        return {folder: sum(sizes) for folder, sizes in self.sizes.items()}

    @cached_property
    def asked_by_domain(self) -> dict[str, float]:
        names = {folder: name for name, folder in self._folders.items()}
        return {names.get(folder, folder): share for folder, share in self.asked.items()}

    @cached_property
    def _folders(self) -> dict[str, str]:
        return (
            {name: domain.folder for name, domain in self.manifest.domains.items()} if self.manifest else {}
        )

    @cached_property
    def asked(self) -> dict[str, float]:
        """The share of each folder that the manifest asks for. Without one, the arm's own shares."""
        if self.manifest:
            return {domain.folder: domain.asked for domain in self.manifest.domains.values()}
        total = sum(map(sum, self.sizes.values())) or 1
        return {folder: sum(sizes) / total for folder, sizes in self.sizes.items()}

    @cached_property
    def eval_links(self) -> dict[str, EvalLink]:
        """The entries that lead to an eval file or folder."""
        return find_eval_links(self.tree, self.index) if self.index else {}

    def waivers_of(self, name: str, leak: Leak | None = None) -> list[Waiver]:
        """The waivers that accept a leak in a file or, with no leak given, the whole file."""
        item, own_id = (leak.item, leak.own_id) if leak else ("", "")
        names = [name, self._origins.get(name, name), *self._stream_origins.get(item, ())]
        return [waiver for waiver in self.waivers if waives(waiver, item, own_id, *names)]

    @cached_property
    def _stream_origins(self) -> dict[str, list[str]]:
        """The sources of a stream in which each eval item was found, as `DOMAIN/NAME`."""
        origins: dict[str, list[str]] = {}
        for name, domain in self.manifest.domains.items() if self.manifest else ():
            for text in domain.used:
                for item in text.items:
                    origins.setdefault(item, []).append(f"{name}/{text.origin}")
        return origins

    @cached_property
    def _origins(self) -> dict[str, str]:
        """Each renamed file's source as `DOMAIN/NAME`, by which a waiver may also name it."""
        domains = self.manifest.domains.items() if self.manifest else ()
        return {
            file.path: f"{name}/{file.origin}" for name, each in domains for file in each.files if file.origin
        }


def gather_evidence(request: VerifyRequest, project: Project, runtime: Runtime) -> Evidence:
    """Walk and read the arm, and load its manifest.

    Eval sets and run sizes add to the manifest's. A configuration's waivers replace the manifest's,
    so that deleting one takes effect at once.
    """
    manifest, manifest_error = _find_manifest(request.arm, project, runtime.state)
    settings = manifest if manifest and isinstance(project, Unconfigured) else project
    built = manifest.trainer if manifest else project.trainer
    trainer_name, tokenizer = (
        project.trainer.name or built.name or "folder",
        project.trainer.tokenizer or built.tokenizer,
    )
    index = _eval_index(request, project, manifest, runtime)
    listed: dict[str, ArmFile | Shard] = {file.path: file for file in manifest.files} if manifest else {}
    listed |= {shard.path: shard for shard in manifest.shards} if manifest else {}
    tree, content, stream, held_out = walk(request.arm), Content(), None, HeldOutSearch()
    if not manifest and not manifest_error:
        _refuse_folder_of_arms(tree)
    if not request.structure_only:
        fields = {name: domain.field for name, domain in project.domains.items()}
        readings = {name: _reading(file, built) for name, file in listed.items()}
        trainer = replace(settings.trainer, tokenizer=tokenizer)
        domains = manifest.domains.values() if manifest else ()
        common = [each for domain in domains for each in domain.common_text]
        layout = layout_for(built, manifest.settings) if manifest else LAYOUTS.get(trainer_name)
        sets = kept_sets(manifest, runtime.state) if manifest else {}
        matcher = shard_matcher(manifest, sets, index, runtime) if manifest and manifest.stream else None
        content = read_content(tree, readings, fields, trainer, index, runtime, common, bool(layout), matcher)
        if layout:
            stream = read_stream(tree, content, layout, manifest, runtime)
        if manifest:
            held_out = search_held_out(tree, content, manifest, sets, listed, stream, index, runtime)
    run_sizes = (request.run_bytes, manifest.run_bytes if manifest else None)
    return Evidence(
        tree=tree,
        manifest=manifest,
        manifest_error=manifest_error,
        listed=listed,
        content=content,
        structure_only=request.structure_only,
        index=index,
        trainer=settings.trainer,
        waivers=settings.waivers,
        run_sizes=tuple(sorted({size for size in run_sizes if size})),
        trainer_name=trainer_name,
        tokenizer=tokenizer,
        project=project,
        held_out=held_out,
        stream=stream,
    )


def _reading(file: ArmFile | Shard, built: Trainer) -> ReadOptions:
    if isinstance(file, ArmFile):
        return file.reading
    if LAYOUTS[built.name or ""].token_format:
        return ReadOptions(tokenizer=built.tokenizer or "")
    return converted_options(file.path)


def _eval_index(
    request: VerifyRequest, project: Project, manifest: Manifest | None, runtime: Runtime
) -> EvalIndex | None:
    recorded = manifest.evals if manifest else {}
    leaks = (
        LeakSettings(manifest.reworded) if manifest and isinstance(project, Unconfigured) else project.leaks
    )
    leaks = leaks.overridden(request.reworded, request.reworded_model)
    leaks = LeakSettings(reworded=False) if request.structure_only else leaks  # so that no model is loaded
    try:
        return build_index(eval_sets(project, request.evals, runtime.state, recorded), runtime, leaks)
    except MixkitError as error:
        paths = [os.path.abspath(path) for each in recorded.values() for path in each.path]
        if (at := Path(error.path or "")).name and any(at.is_relative_to(p) or at.match(p) for p in paths):
            advice = (
                "\nThe arm was built against this eval set. Put it back, or build the arm again. "
                "If it has only moved and kept its name, give its new place with "
            )
            raise MixkitError(
                error.cause, Message(error.remedy, advice, Setting("evals"), "."), path=error.path
            ) from error
        raise


def _find_manifest(root: str, project: Project, state: Path) -> tuple[Manifest | None, MixkitError | None]:
    """Load the manifest of an arm that has either one beside it, is configured, or was seen to have one."""
    if not (is_built(Path(root)) or configured_name(None, root, project) or was_built(state, root)):
        return None, None
    try:
        return load_manifest(root), None
    except MixkitError as error:
        return None, error


def _refuse_folder_of_arms(tree: Tree) -> None:
    beside = tree.files.get(TOP, {})
    for folder in tree.files:
        if ArmPaths(Path(tree.path(folder))).json.name in beside:
            raise MixkitError(
                "this is not an arm, but holds arms and their manifests.",
                f"Give the gate, and the trainer, the arm's own folder: {tree.path(folder)}",
                path=tree.root,
            )
