"""The names of rates and the format of numbers, for the terminal and the model card alike."""

NAMES = {
    "tpr": "TPR",
    "fpr": "FPR",
    "precision": "precision",
    "npv": "NPV",
    "alert_rate": "alert rate",
    "alerts_per_day": "number of alerts a day",
    "amount_share": "amount caught",
    "amount_caught": "amount caught",
    "cost": "cost",
    "balanced_accuracy": "balanced accuracy",
}
"""What a sentence calls each rate, and each figure that a goal can optimise."""

COUNTS = ("alerts_per_day", "amount_caught", "cost")
"""Those of `NAMES` that are no shares."""


def format_rate(value: float | None) -> str:
    """Return a rate with three decimals, or with two digits if it is small."""
    if value is None:
        return "-"
    return f"{value:.3f}" if value == 0 or value >= 0.01 else f"{value:#.2g}"


def format_count(value: float) -> str:
    """Return a count, a sum of weights or an amount: whole from 100 up, else to three digits."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def format_daily(alerts: float | None) -> str:
    """Return a number of alerts a day."""
    if alerts is None:
        return "-"
    return f"{alerts:,.1f}" if alerts >= 1 or alerts == 0 else f"{alerts:.2g}"


def format_p_value(value: float | None) -> str:
    """Return a p-value with two significant digits, down to 0.001."""
    if value is None:
        return "-"
    return "<0.001" if value < 0.001 else f"{value:.2f}" if value >= 0.1 else f"{value:.3f}"
