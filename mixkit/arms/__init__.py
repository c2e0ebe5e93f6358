"""Build arms: turn prices into shares, shares into a plan, and a plan into files with their manifest."""

from mixkit.arms.drift import MAX_DRIFT, Drift, run_drift, steady_bytes, total_variation
from mixkit.arms.held_out.scored_text import (
    HeldOutText,
    describe_overlap,
    held_out_for_any_arm,
    held_out_overlap,
    held_out_text,
    write_held_out,
)
from mixkit.arms.layouts import converts, layout_for
from mixkit.arms.manifest import (
    SHARE_TOLERANCE,
    ArmDomain,
    ArmFile,
    Dropped,
    HeldOut,
    Manifest,
    Shard,
    load_manifest,
    read_manifest,
)
from mixkit.arms.outputs import check_output
from mixkit.arms.paths import manifest_path
from mixkit.arms.plan import ArmPlan, plan_arm
from mixkit.arms.rebuild import replan
from mixkit.arms.select.pool import DataPool, load_pool
from mixkit.arms.select.prices import anchored_domains, arm_domains, price_shares
from mixkit.arms.select.selection import TooCoarse
from mixkit.arms.stream.plan import unit_bytes
from mixkit.arms.write.arm import remove_arm, write_arm, written
from mixkit.arms.write.pieces import remove_unused_pieces
from mixkit.arms.write.summary import headline, remarks

__all__ = [
    "MAX_DRIFT",
    "SHARE_TOLERANCE",
    "ArmDomain",
    "ArmFile",
    "ArmPlan",
    "DataPool",
    "Drift",
    "Dropped",
    "HeldOut",
    "HeldOutText",
    "Manifest",
    "Shard",
    "TooCoarse",
    "anchored_domains",
    "arm_domains",
    "check_output",
    "converts",
    "describe_overlap",
    "headline",
    "held_out_for_any_arm",
    "held_out_overlap",
    "held_out_text",
    "layout_for",
    "load_manifest",
    "load_pool",
    "manifest_path",
    "plan_arm",
    "price_shares",
    "read_manifest",
    "remarks",
    "remove_arm",
    "remove_unused_pieces",
    "replan",
    "run_drift",
    "steady_bytes",
    "total_variation",
    "unit_bytes",
    "write_arm",
    "write_held_out",
    "written",
]
