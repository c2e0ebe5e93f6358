"""List the checks, one to a module, in the order in which their findings are shown: causes before effects."""

from mixkit.gate.checks.bad_manifest import bad_manifest
from mixkit.gate.checks.broken_link import broken_link
from mixkit.gate.checks.changed_settings import changed_settings
from mixkit.gate.checks.changed_size import changed_size
from mixkit.gate.checks.changed_text import changed_text
from mixkit.gate.checks.changed_tokenizer import changed_tokenizer
from mixkit.gate.checks.changed_trainer import changed_trainer
from mixkit.gate.checks.corrupt_file import corrupt_file
from mixkit.gate.checks.doubled_file import doubled_file
from mixkit.gate.checks.empty_domain import empty_domain
from mixkit.gate.checks.empty_file import empty_file
from mixkit.gate.checks.eval_leak import eval_leak
from mixkit.gate.checks.eval_link import eval_link
from mixkit.gate.checks.extra_file import extra_file
from mixkit.gate.checks.folder_link import folder_link
from mixkit.gate.checks.held_out_text import held_out_text
from mixkit.gate.checks.hidden_file import hidden_file
from mixkit.gate.checks.identical_file import identical_file
from mixkit.gate.checks.loose_json import loose_json
from mixkit.gate.checks.missing_file import missing_file
from mixkit.gate.checks.repeated_document import repeated_document
from mixkit.gate.checks.run_drift import run_drift
from mixkit.gate.checks.short_items import short_items
from mixkit.gate.checks.special_file import special_file
from mixkit.gate.checks.stage_overlap import stage_overlap
from mixkit.gate.checks.stale_waiver import stale_waiver
from mixkit.gate.checks.stray_file import stray_file
from mixkit.gate.checks.unclear_text import unclear_text
from mixkit.gate.checks.unreadable_file import unreadable_file
from mixkit.gate.checks.wrong_extension import wrong_extension
from mixkit.gate.checks.wrong_index import wrong_index
from mixkit.gate.checks.wrong_layout import wrong_layout
from mixkit.gate.checks.wrong_order import wrong_order
from mixkit.gate.checks.wrong_share import wrong_share
from mixkit.gate.checks.wrong_total import wrong_total

CHECKS = (
    bad_manifest,
    broken_link,
    folder_link,
    special_file,
    unreadable_file,
    hidden_file,
    wrong_extension,
    changed_settings,
    changed_trainer,
    changed_tokenizer,
    wrong_layout,
    eval_link,
    eval_leak,
    held_out_text,
    empty_domain,
    empty_file,
    corrupt_file,
    unclear_text,
    loose_json,
    missing_file,
    extra_file,
    doubled_file,
    changed_size,
    changed_text,
    wrong_index,
    wrong_total,
    wrong_share,
    wrong_order,
    run_drift,
    stage_overlap,
    repeated_document,
    stray_file,
    identical_file,
    short_items,
    stale_waiver,
)
