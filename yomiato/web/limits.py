"""Rate limits."""

import ipaddress
import time
from collections import OrderedDict

MAX_KEY_COUNT = 100_000


class RateLimiter:
    """A token bucket for each key: `capacity` events at once, and as many again every `period_s`."""

    def __init__(self, capacity: int, period_s: float) -> None:
        self._capacity, self._period_s = capacity, period_s
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def try_acquire(self, key: str) -> bool:
        """Count an event of `key` and return True, or return False if it is over the limit."""
        now = time.monotonic()
        level, updated_at = self._buckets.pop(key, (self._capacity, now))
        level = min(level + (now - updated_at) * self._capacity / self._period_s, self._capacity)
        self._buckets[key] = (level - 1 if level >= 1 else level, now)
        if len(self._buckets) > MAX_KEY_COUNT:
            self._buckets.popitem(last=False)
        return level >= 1


def get_address_key(host: str) -> str:
    """Return the key under which `host` is limited. One IPv6 subscriber has a whole /64 network."""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or address.packed[:8].hex())
