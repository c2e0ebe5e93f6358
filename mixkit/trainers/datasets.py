"""Hand an arm to Hugging Face `datasets`, as Python that interleaves its domains."""

from mixkit.errors import MixkitError
from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.file_groups import CONVERT, FileGroup, file_groups

# The usual stopping strategies either drop the other sources' ends or repeat their starts.
_PROGRAM = """\
from datasets import Value, concatenate_datasets, interleave_datasets, load_dataset


def load(builder, files, field, **options):
    rows = load_dataset(builder, data_files=files, split='train', **options).flatten()
    rows = rows.select_columns(field).rename_columns({{field: 'text'}})
    return rows.cast_column('text', Value('large_string')).filter(bool, input_columns='text')


sources = {{
{sources}}}
probabilities = {weights!r}
mixture = interleave_datasets(
    [source.shuffle({seed}) for source in sources.values()],
    probabilities=list(probabilities.values()),
    seed={seed},
    stopping_strategy='all_exhausted_without_replacement',
)"""


def _export(arm: CountedArm) -> Snippet:
    sources = ""
    for name in arm.amounts:
        calls = [_load_call(group) for group in file_groups(arm.verified, name)]
        source = calls[0] if len(calls) == 1 else f"concatenate_datasets([{', '.join(calls)}])"
        sources += f"    {name!r}: {source},\n"
    text = _PROGRAM.format(sources=sources, weights=arm.weights, seed=abs(arm.verified.manifest.seed))
    return Snippet(text, arm.few_documents_notes())


def _load_call(group: FileGroup) -> str:
    if group.format.is_plain:
        return f"load('text', {group.globs!r}, 'text', sample_by='document')"
    if not (group.field and group.format.datasets_builder):
        raise MixkitError("datasets cannot read this text as one column.", CONVERT, path=group.paths[0])
    return f"load({group.format.datasets_builder!r}, {group.globs!r}, {group.field!r})"


TRAINER = TrainerKind("documents", _export)
