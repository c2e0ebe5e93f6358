"""The gate: proves that a trainer will read the mixture that was asked for, and no eval data."""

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
