"""What the user may choose about a page."""

from dataclasses import dataclass

from sortal.arguments import require_count
from sortal.describe.definition import Definition
from sortal.errors import SortalError
from sortal.inference.sharing import LEAST_ROWS
from sortal.logic import Rule, RuleSet


@dataclass(frozen=True)
class Options:
    min_size: int = LEAST_ROWS
    max_concepts: int = 80
    dialect: str = "sqlite"

    def __post_init__(self) -> None:
        from sortal.logic.sql import Writer

        for name in ("min_size", "max_concepts"):
            if getattr(self, name) is None:
                raise SortalError(f"{name} must be a whole number of at least 1, not None.")
            require_count(name, getattr(self, name))
        Writer(self.dialect)  # refuses an unknown one


def sql_of(rules: Rule | RuleSet | Definition, dialect: str) -> str | None:
    """None if the dialect cannot say it, which is no reason to go without a page."""
    try:
        return rules.to_sql(dialect)
    except SortalError:
        return None
