"""What the printed reports share. Each is one HTML file with no script and no link.

A report's template extends `base.html`. It holds no time of day, so the same inputs always give
the same bytes.
"""

from functools import cache
from typing import TYPE_CHECKING, Any

from service.core.prose import counted, figure

if TYPE_CHECKING:
    from jinja2 import Environment

CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"  # its own style sheet alone
_WHOLE_NUMBERS_FROM = 99.5  # where three significant digits leave no decimals


@cache
def _environment() -> "Environment":
    import jinja2  # only a report needs it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "figure": _figure, "css_text": _css_text}
    return environment


def render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(**values).encode()


def _css_text(text: str) -> str:
    """For the inside of a CSS string. Every character is escaped, so that none can end it."""
    return "".join(f"\\{ord(character):06x}" for character in text)


def _figure(value: float | None, *limits: float | None) -> str:
    """With the digits that show on which side of the nearest limit it lies."""
    if value is None:
        return ""
    given = [limit for limit in limits if limit is not None]
    text = figure(value, *sorted(given, key=lambda limit: abs(limit - value))[:1])
    # Zeros at the end keep a column of strengths in line: 2.40 above 2.37.
    return max(text, f"{value:#.3g}", key=len) if value < _WHOLE_NUMBERS_FROM else text
