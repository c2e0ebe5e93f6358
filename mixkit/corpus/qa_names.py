"""The usual names of the fields of a question and its answer in a training row, in the order of reading."""

PROMPTS = (
    "system", "system_prompt", "instruction", "context", "passage", "input", "inputs", "prompt", "problem",
    "question", "query", "choices", "options",
)  # fmt: skip
ANSWERS = (
    "reasoning", "rationale", "solution", "canonical_solution", "generated_solution", "response",
    "completion", "output", "outputs", "chosen", "answer", "answers", "target", "targets", "explanation",
)  # fmt: skip
