"""The gaze trigger, which delays a screen until the participant fixates its target."""

import math
import time
from collections.abc import Callable

from yomiato.hardware.protocols import Point

DWELL_S = 0.25
TIMEOUT_S = 10.0
POLL_INTERVAL_S = 0.002


def wait_for_fixation(
    target: Point, get_gaze: Callable[[], Point | None], is_cancelled: Callable[[], bool], radius_px: float
) -> bool:
    """Wait until gaze stays within `radius_px` of `target` for `DWELL_S`. Return False on timeout or cancellation."""
    start_s = last_outside_s = time.perf_counter()
    while (now_s := time.perf_counter()) - start_s < TIMEOUT_S and not is_cancelled():
        gaze = get_gaze()
        if gaze is None or math.dist(gaze, target) > radius_px:
            last_outside_s = now_s
        elif now_s - last_outside_s >= DWELL_S:
            return True
        time.sleep(POLL_INTERVAL_S)
    return False
