"""The rule_search package."""
