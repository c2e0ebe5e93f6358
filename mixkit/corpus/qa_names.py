"""List the usual names of a training row's question and answer fields, in the order of reading."""

PROMPTS = (
    "system", "system_prompt", "instruction", "context", "passage", "input", "inputs", "prompt", "problem",
    "question", "query", "choices", "options",
)  # fmt: skip
ANSWERS = (
    "reasoning", "rationale", "solution", "canonical_solution", "generated_solution", "response",
    "completion", "output", "outputs", "chosen", "answer", "answers", "target", "targets", "explanation",
)  # fmt: skip
