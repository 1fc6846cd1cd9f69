"""Rules as SQL that gives exactly what Python does. sqlglot quotes every name and value."""

from collections.abc import Sequence
from datetime import datetime

from sqlglot import Dialect, exp

from sortal.errors import SortalError
from sortal.logic.conditions import SIGNS, Condition, Interval, Members, ValueSet
from sortal.logic.constructed import MEASURED, Constructed, columns_of
from sortal.logic.rules import Rule, RuleSet
from sortal.table import Attribute, Value
from sortal.table.schema import value_name

_OPERATORS = {"≤": "<=", "≥": ">=", "≠": "<>"}
_ALIASES = {"postgresql": "postgres"}
_TRUE, _FALSE = "1 = 1", "1 = 0"

# Databases limit a function's arguments, and the depth of a sum.
_MOST_PARTS = 50


class Writer:
    def __init__(self, dialect: str) -> None:
        self.dialect = _ALIASES.get(str(dialect).lower(), str(dialect).lower())
        try:
            self._generator = Dialect.get_or_raise(self.dialect).generator()
        except ValueError:
            raise SortalError(
                f"There is no SQL dialect {dialect!r}. Use sqlite, postgres, duckdb, or another "
                "that sqlglot knows."
            ) from None
        self._written: dict[Condition, str] = {}

    def rule_set(self, rules: RuleSet) -> str:
        cases = [f"  WHEN {self.rule(rule)} THEN {self.literal(rule.label)}" for rule in rules]
        otherwise = (
            self._nearest(rules) if rules.flexible and rules else self.literal(rules.default)
        )
        cases = cases or [f"  WHEN {_TRUE} THEN {otherwise}"]
        return "\n".join(["CASE", *cases, f"  ELSE {otherwise}", "END"])

    def _nearest(self, rules: RuleSet) -> str:
        """A score has its class's number as its remainder, so the greatest names the class."""
        classes, scores, cases = rules.by_label(), [], []
        n = len(classes)
        for number, (label, places) in enumerate(classes.items(), 1):
            votes = [self._cast("0", "BIGINT"), *(self._votes(rules[place]) for place in places)]
            total = _nested(votes, "(", "\n      + ")
            scores.append(f"{total} * {n + 1} + {n - number}")
            cases.append(f"    WHEN {n - number} THEN {self.literal(label)}")
        greatest = "MAX(0," if self.dialect == "sqlite" else "GREATEST(0,"
        best = _nested([*scores, str(n)], f"{greatest}\n    ", ",\n    ")  # n wins without votes
        default = f"    ELSE {self.literal(rules.default)}"
        return "\n".join([f"CASE {best} % {n + 1}", *cases, default, "  END"])

    def _votes(self, rule: Rule) -> str:
        passed = self._count([self.condition(c) for c in rule.conditions])
        cases = " ".join(f"WHEN {n} THEN {votes}" for n, votes in enumerate(rule.votes))
        return f"CASE {passed} {cases} END"

    def rule(self, rule: Rule) -> str:
        return " AND ".join(map(self.condition, rule.conditions)) or _TRUE

    def any_of(self, rules: Sequence[Rule]) -> str:
        """Bracketed, so that it can be joined to other tests as it is."""
        parts = [self.rule(rule) for rule in rules] or [_FALSE]
        return parts[0] if len(parts) == 1 else f"({' OR '.join(f'({p})' for p in parts)})"

    def condition(self, condition: Condition) -> str:
        """True where the condition holds; elsewhere false or null."""
        if condition not in self._written:
            self._written[condition] = self._condition(condition)
        return self._written[condition]

    def _condition(self, c: Condition) -> str:
        is_count = isinstance(c.attribute, Constructed) and c.attribute.counted is not None
        cells = [] if is_count else [self._cell(a) for a in columns_of(c.attribute)]
        tests = [f"{cell} IS NULL" for cell in cells if c.missing]
        if c.admits_all:
            tests.insert(0, " AND ".join(f"{cell} IS NOT NULL" for cell in cells) or _TRUE)
        elif not c.admits_none:
            if isinstance(c, Interval):
                tests.insert(0, self._interval(c))
            elif isinstance(c, Members):
                tests.insert(0, self._members(c))
            else:
                assert isinstance(c, ValueSet)
                tests.insert(0, self._values(c))
        return f"({' OR '.join(tests)})" if len(tests) > 1 else next(iter(tests), _FALSE)

    def _values(self, c: ValueSet) -> str:
        if isinstance(c.attribute, Constructed):
            sign = "".join(map(str, c.values))
            sign = SIGNS.get(sign, sign)
            left, right = (self._cell(a, True) for a in c.attribute.operands)
            if self.dialect == "postgres" and c.attribute.operands[0].kind not in MEASURED:
                left, right = self._cast(left, "TEXT"), self._cast(right, "TEXT")  # two enums
            return f"{left} {_OPERATORS.get(sign, sign)} {right}"
        values: Sequence[Value] = c.values
        if any(isinstance(value, str) for value in values):
            values = [value_name(value) for value in values]
        cell, literals = self._cell(c.attribute), ", ".join(map(self.literal, values))
        if len(values) == 1:
            return f"{cell} {'<>' if c.negated else '='} {literals}"
        return f"{cell} {'NOT ' * c.negated}IN ({literals})"

    def _interval(self, c: Interval) -> str:
        tests = []
        for sign, number in c.bounds:
            value, is_fine = c.attribute.decode(number), False
            if not isinstance(value, datetime):
                limit = self.literal(value)
            else:
                is_fine = sign not in "≥<" or value.microsecond > 0
                limit = self.literal(value.isoformat(" ", "microseconds" if is_fine else "seconds"))
                limit = limit if self.dialect == "sqlite" else self._cast(limit, "TIMESTAMP")
            tests.append(f"{self._cell(c.attribute, is_fine)} {_OPERATORS.get(sign, sign)} {limit}")
        return " AND ".join(tests)

    def _members(self, c: Members) -> str:
        cell = self._cell(c.attribute)
        tests = [self._has(c.attribute, member) for member in c.has]
        tests += [f"NOT {self._has(c.attribute, member)}" for member in c.lacks]
        return " AND ".join([f"{cell} IS NOT NULL", *tests])

    def _has(self, attribute: Attribute, member: Value) -> str:
        cell, mark = self._cell(attribute), attribute.separator
        if self.dialect not in ("sqlite", "postgres", "duckdb"):
            raise SortalError(f"Sets, as in {attribute.name!r}, need sqlite, postgres or duckdb.")
        if mark:
            if mark in value_name(member) or member == "":
                return f"({_FALSE})"
            plain, wanted = self.literal(mark), self.literal(f"{mark}{value_name(member)}{mark}")
            for spaced in (f"{mark} ", f" {mark}"):
                cell = f"REPLACE({cell}, {self.literal(spaced)}, {plain})"
            find = "STRPOS" if self.dialect == "postgres" else "INSTR"
            return f"({find}({plain} || {cell} || {plain}, {wanted}) > 0)"
        if self.dialect == "sqlite":  # the inner query keeps json_each's own columns from hiding it
            items = f"(SELECT {cell} AS cell), JSON_EACH(cell)"
            return f"EXISTS (SELECT 1 FROM {items} WHERE value = {self.literal(member)})"
        if self.dialect == "duckdb":
            return f"LIST_CONTAINS({cell}, {self.literal(member)})"
        return f"COALESCE({self.literal(member)} = ANY({cell}), FALSE)"

    def _cell(self, attribute: Attribute, is_fine: bool = False) -> str:
        """The attribute's value, or null for a hole. A fine date has its microseconds."""
        if isinstance(attribute, Constructed):
            assert attribute.counted is not None
            value = (attribute.counted,)
            return self._count([self._values(ValueSet(a, value)) for a in attribute.operands])
        name = self._sql(exp.to_identifier(_storable(attribute.name), quoted=True))
        if attribute.kind == "numeric" and self.dialect in ("postgres", "duckdb"):
            # To these, NaN is the largest number.
            return f"NULLIF({self._cast(name, 'FLOAT8')}, 'NaN')"
        if attribute.kind == "date" and self.dialect == "sqlite":
            # The fraction is cut off first, as SQLite would round 23:59:59.9999 to the next day.
            whole = f"DATETIME(SUBSTR({name}, 1, 19) || LTRIM(SUBSTR({name}, 20), '.0123456789'))"
            fraction = f"PRINTF('.%06d', ROUND(CAST('0' || SUBSTR({name}, 20) AS REAL) * 1e6))"
            return f"({whole} || {fraction})" if is_fine else whole
        return name

    def _count(self, tests: Sequence[str]) -> str:
        return f"({' + '.join(f'CASE WHEN {test} THEN 1 ELSE 0 END' for test in tests) or 0})"

    def _cast(self, text: str, kind: str) -> str:
        if kind != "FLOAT8":
            kind = self._sql(exp.DataType.build(kind))
        return text if self.dialect == "sqlite" else f"CAST({text} AS {kind})"

    def literal(self, value: Value | None) -> str:
        if isinstance(value, float):
            if value.is_integer() and abs(value) < 2**53:
                return str(int(value))
            # Without an exponent DuckDB reads a decimal, which may miss the float by a hair.
            return repr(value) + (
                "e0" if self.dialect == "duckdb" and "e" not in repr(value) else ""
            )
        return self._sql(exp.convert(_storable(value) if isinstance(value, str) else value))

    def _sql(self, expression: exp.Expr) -> str:
        return self._generator.sql(expression)


def _nested(parts: list[str], opening: str, joint: str) -> str:
    """One expression of all the parts, with few enough at each level."""
    if len(parts) > _MOST_PARTS:
        starts = range(0, len(parts), _MOST_PARTS)
        return _nested(
            [_nested(parts[i:][:_MOST_PARTS], opening, joint) for i in starts], opening, joint
        )
    return f"{opening}{joint.join(parts)})"


def _storable(text: str) -> str:
    if "\x00" in text:
        raise SortalError(f"SQL cannot hold the null character in {text!r}.")
    return text
