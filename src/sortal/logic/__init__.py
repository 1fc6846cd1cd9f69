"""Conditions, rules and rule sets, which test, print, parse and export themselves."""

from sortal.logic.conditions import Condition, Interval, Members, ValueSet
from sortal.logic.constructed import Constructed
from sortal.logic.rules import Rule, RuleSet

__all__ = ["Condition", "Constructed", "Interval", "Members", "Rule", "RuleSet", "ValueSet"]
