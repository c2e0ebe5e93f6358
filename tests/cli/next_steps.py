"""Read the commands that a command suggests."""

import shlex


def next_steps(result):
    lines = (line for line in result.stderr.splitlines() if line.startswith("Next, "))
    return [shlex.split(line.partition(": mixkit ")[2]) for line in lines]


def next_step(result):
    assert result.exit_code == 0, result.output
    (step,) = next_steps(result)
    return step
