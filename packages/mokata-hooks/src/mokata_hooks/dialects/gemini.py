"""Gemini CLI. When standard output is JSON it ignores the exit code."""

from mokata_hooks.dialects.model import (
    BLOCK_EXIT_CODE,
    NESTED_CONTEXT_BODY,
    Dialect,
    ResponseTemplate,
)

DIALECT = Dialect(
    "gemini",
    root_paths=("$GEMINI_PROJECT_DIR",),
    last_message_paths=("prompt_response",),
    # A `decision` would hide the command's output.
    post_command_refusal=ResponseTemplate(BLOCK_EXIT_CODE, NESTED_CONTEXT_BODY),
)
