"""A rule model and its results, for a person and for a program."""

from typing import TYPE_CHECKING, Any

from sortal.cli.groups import aligned
from sortal.cli.terminal import counted, tell

if TYPE_CHECKING:
    import polars as pl

    from sortal.estimators.star import StarClassifier
    from sortal.table import Schema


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


def decisions(model: "StarClassifier", table: "pl.DataFrame") -> "pl.DataFrame":
    """The columns that a command adds to a table."""
    import polars as pl

    explained: pl.DataFrame = model.explain(table)
    probability = pl.col("probability").round(4)
    return explained.select(pl.col("label").alias("predicted"), probability, "rule", "how")


def respelled(table: "pl.DataFrame", schema: "Schema") -> "pl.DataFrame":
    """The table with values that differ from the model's only in letter case or spacing mended."""
    import polars as pl

    from sortal.table.schema import loose, value_name
    from sortal.text import quoted

    for name in table.select(pl.col(pl.String)).columns:
        place = schema.positions.get(name, schema.loose_positions.get(loose(name)))
        if place is None or (a := schema.columns[place]).kind == "boolean":
            continue
        changes = {
            text: value_name(a.values[a.loose_codes[loose(text)]])
            for text in (table[name].drop_nulls().unique().sort() if a.values else ())
            if text not in a.codes and loose(text) in a.loose_codes
        }
        if changes:
            old, new = next(iter(changes.items()))
            tell(f"Column {quoted(name)}: read {quoted(old)} as the model's {quoted(new)}.")
            table = table.with_columns(pl.col(name).replace(changes))
    return table
