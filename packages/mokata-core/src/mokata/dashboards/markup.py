"""Building HTML. Each string that enters an element is redacted and escaped, and only here."""

from collections.abc import Iterable
from html import escape
from typing import Literal

from mokata.secrets.scanner import redact_secrets
from mokata.text import escape_control_characters

MAX_TEXT_LENGTH = 2000
"""In characters, per text."""


class Html:
    """Markup that is already safe. It is not a `str`, so that the two cannot be confused."""

    def __init__(self, source: str) -> None:
        self.source = source


type HtmlContent = Html | str | Literal[False] | Iterable[HtmlContent] | None
"""Falsy values are omitted, so that `condition and element` works."""


def build_element(name: str, /, *children: HtmlContent, **attributes: str | bool) -> Html:
    """Build an element. `name` may have classes (`p.note`); `aria_label` becomes `aria-label`."""
    name, *classes = name.split(".")
    all_attributes = {"class": " ".join(classes), **attributes}
    attribute_text = "".join(
        _render_attribute(key, value) for key, value in all_attributes.items() if value
    )
    closing_tag = "" if name == "meta" else f"</{name}>"
    return Html(f"<{name}{attribute_text}>{render_html(children)}{closing_tag}")


def join_html(*children: HtmlContent) -> Html:
    """Concatenate `children` into one fragment."""
    return Html(render_html(children))


def render_html(content: HtmlContent) -> str:
    """Return the HTML source of `content`, with its strings redacted and escaped."""
    if isinstance(content, Html):
        return content.source
    if isinstance(content, str):
        return escape(sanitize_text(content), quote=False)
    return "".join(map(render_html, content or ()))


def render_inline_code(sentence: str) -> HtmlContent:
    """Render one of mokata's own sentences, with text in backticks as `<code>`."""
    segments = sanitize_text(sentence).split("`")
    if len(segments) % 2 == 0:
        return sentence
    return [
        build_element("code", segment) if index % 2 else segment
        for index, segment in enumerate(segments)
    ]


def _render_attribute(key: str, value: str | bool) -> str:
    text = f'="{escape(sanitize_text(value))}"' if isinstance(value, str) else ""
    return f" {key.replace('_', '-')}{text}"


def sanitize_text(text: str) -> str:
    """Redact and truncate `text`. Call this before splitting a text over several elements."""
    # Redacted first, because a secret that is cut in two would no longer be recognised.
    text = redact_secrets(text)
    text = text if text.isprintable() else escape_control_characters(text)
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[: MAX_TEXT_LENGTH - 1]}…"
