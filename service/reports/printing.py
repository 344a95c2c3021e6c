"""What the printed reports share. Each is one HTML file with no script and no link.

A report's template extends `base.html`. It holds no time of day, so the same inputs always give
the same bytes.
"""

from functools import cache
from typing import TYPE_CHECKING, Any

from service.core.prose import counted
from service.models.model import Model

if TYPE_CHECKING:
    from jinja2 import Environment

CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"  # its own style sheet alone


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
    environment.filters["counted"] = counted
    return environment


def render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(**values).encode()


def model_identities(model: Model) -> list[tuple[str, str]]:
    """The lines of a report's provenance that name the model and the software."""
    given = model.provenance
    basis = given["basis"].replace("_", " ")
    return [
        ("Model", f"{given['id']} ({basis}, {given['measured_rows']} measured rows)"),
        ("Model SHA-256", given["sha256"]),
        ("Software", f"groutwall {given['groutwall_version']}"),
    ]
