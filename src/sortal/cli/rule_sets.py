"""A rule model and its results, for a person and for a program."""

from typing import TYPE_CHECKING, Any

from sortal.cli.groups import aligned
from sortal.cli.terminal import counted

if TYPE_CHECKING:
    from sortal.models.star import StarClassifier


def as_data(model: "StarClassifier") -> dict[str, Any]:
    return {"target": model.target_name_, **model.rules_.to_dict()}


def as_lines(model: "StarClassifier") -> list[str]:
    """All that is not a rule is a comment, so the lines can be edited and read back."""
    from sortal.logic.words import word

    rules = model.rules_
    conditions = counted(sum(len(rule.conditions) for rule in rules), "condition")
    target = f" for {word(model.target_name_)}" if model.target_name_ else ""
    heading = (
        f"# {counted(len(rules), 'rule')} of {conditions}{target}. The first that fits decides."
    )
    return [heading, *rules.to_text().split("\n")]


def agreement_lines(result: dict[str, Any]) -> list[str]:
    rows = f"held-out rows, {result['folds']} folds" if "folds" in result else "these rows"
    table = [(str(c["label"]), f"{c['rows']:,}", f"{c['recall']:.1%}") for c in result["classes"]]
    return [
        f"Accuracy on {rows}: {result['accuracy']:.1%}",
        f"Majority baseline: {result['baseline']:.1%}",
        *aligned([("Class", "Rows", "Recall"), *table], left={0}),
    ]
