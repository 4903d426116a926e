"""Durations as people write them: 1h30m is 5400 seconds."""
import re

UNITS = {"h": 3600, "m": 60, "s": 1}


def parse(text: str) -> int:
    """The seconds in a duration such as 1h30m."""
    if not re.fullmatch(r"(\d+[a-z])+", text):
        raise ValueError(f"not a duration: {text!r}")
    seconds = 0
    for count, unit in re.findall(r"(\d+)([a-z])", text):
        if unit not in UNITS:
            raise ValueError(f"unknown unit: {unit}")
        seconds += int(count) * UNITS[unit]
    return seconds


def show(seconds: int) -> str:
    """The shortest duration of so many seconds."""
    parts = []
    for unit, size in UNITS.items():
        count, seconds = divmod(seconds, size)
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or "0s"
