"""Templates, in which everything is escaped unless it is one of the package's own files."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from sortal.reporting import drawing
from sortal.reporting.phrases import count, counted
from sortal.table.wording import percent
from sortal.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment

# Characters that XML forbids, beyond those that `printable` spells out.
_NOT_XML = {0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup, escape

    def static(name: str) -> Markup:
        return Markup((files(__package__) / "static" / name).read_text("utf-8"))

    def verbatim(text: str) -> Markup:
        """SQL must be copied exactly, and a parser would turn a bare return into a line feed."""
        return Markup(str(escape(text)).replace("\r", "&#13;"))

    def visible(value: Any) -> Any:
        is_text = isinstance(value, str) and not isinstance(value, Markup)
        return printable(value).translate(_NOT_XML) if is_text else value

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(static=static, drawing=drawing)
    environment.filters.update(
        verbatim=verbatim,
        rows=count,
        counted=counted,
        percent=percent,
        fine_percent=lambda share: ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}",
        base64=lambda text: base64.b64encode(text.encode()).decode(),
        css=lambda share: f"{100 * share:.4f}".rstrip("0").rstrip(".") + "%",
        brief=lambda text, most=60: drawing.shortened(str(text), most),
        digest=lambda text: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode(),
    )
    return environment
