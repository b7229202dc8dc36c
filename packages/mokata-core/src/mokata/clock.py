"""Timestamps in the format that mokata stores."""

import time


def get_timestamp(offset_seconds: float = 0) -> str:
    """Return the current time plus `offset_seconds`, as ISO 8601 in UTC."""
    # `datetime` would cost the hook a millisecond to import.
    seconds, micros = divmod(time.time_ns() // 1000 + int(offset_seconds * 1e6), 1_000_000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{micros:06}+00:00"
