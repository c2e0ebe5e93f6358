"""Prove that a trainer will read the mix that was asked for, and no eval data.

Every run walks the arm, follows every link and runs every check. Only the reading of a file is cached: under
its `Stamp`, its read options and the eval sets' content, and never after a failure. The manifest says only
what to expect. Every size, digest and share is counted again from the files, and a check that lacks what it
needs is skipped, never passed.
"""

from mixkit.gate.findings import Finding, Verdict, Waived
from mixkit.gate.requests import VerifyRequest, load_requests
from mixkit.gate.result import GateResult, VerifiedArm
from mixkit.gate.run import verify_mixture

__all__ = [
    "Finding",
    "GateResult",
    "Verdict",
    "VerifiedArm",
    "VerifyRequest",
    "Waived",
    "load_requests",
    "verify_mixture",
]
