#!/usr/bin/env python3
"""Gate an arm from your own launcher. Copy this file, and start your trainer where it says so.

Usage: verify_mixture.py ARM [EVAL_SET ...]

It exits with 0 if the arm may be trained on, 1 if the gate found errors, and 2 if the gate could not run.
"""

import sys

import mixkit


def main(arm: str, *evals: str) -> int:
    try:
        result = mixkit.verify_mixture(arm, evals=evals)  # it reads mixkit.toml, if this folder has one
        for finding in result.findings:
            print(f"{finding.severity}: {finding.check} at {finding.path!r}: {finding.message!r}")
        verified = result.verified()
    except mixkit.MixkitError as error:
        print(error, file=sys.stderr)
        return 1 if isinstance(error, mixkit.GateFailed) else 2
    print(f"{verified.path} passed: {result.assertions:,} assertions.")  # start your trainer here
    return 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    sys.exit(main(*sys.argv[1:]))
