"""What real sessions have besides reading: pauses, key runs, track loss and inattentive readers.

The rates are assumptions, because published data is usually cleaned. Artefacts have their own random numbers, so
disabling them leaves every other sample unchanged.
"""

import random

INATTENTIVE_PROBABILITY = 0.04
"""Per reader."""
WINDOW_PAUSE_PROBABILITY = 0.001
"""Per self-paced window."""
KEY_RUN_PROBABILITY = 0.0007
"""Per self-paced window."""
GAZE_PAUSE_PROBABILITY = 0.0003
"""Per fixation."""
TRACK_LOSS_PROBABILITY = 0.03
"""Per screen."""


class ArtefactSampler:
    """Samples the artefacts of one reader or tracker. If not `is_enabled`, there are none."""

    def __init__(self, seed: str, is_enabled: bool) -> None:
        self._rng, self._is_enabled = random.Random(f"artefacts {seed}"), is_enabled
        self._remaining_run_length = 0

    def sample_inattention(self) -> bool:
        """Return whether a reader skims the texts and guesses the answers."""
        return self._sample_event(INATTENTIVE_PROBABILITY)

    def add_window_artefacts(self, reading_ms: float) -> float:
        """Return `reading_ms`, or that plus a pause, or the key-repeat interval during a run of 2 to 6 windows."""
        if not self._remaining_run_length and self._sample_event(KEY_RUN_PROBABILITY):
            self._remaining_run_length = self._rng.randint(2, 6)
        if self._remaining_run_length:
            self._remaining_run_length -= 1
            return self._rng.uniform(30, 70)
        if self._sample_event(WINDOW_PAUSE_PROBABILITY):
            return reading_ms + 3000 + 15_000 * self._rng.lognormvariate(0, 1.2)
        return reading_ms

    def add_fixation_artefacts(self, duration_ms: float) -> float:
        """Return `duration_ms`, or that plus a stare of 2 to 20 s."""
        if self._sample_event(GAZE_PAUSE_PROBABILITY):
            return duration_ms + 2000 * 10 ** self._rng.random()
        return duration_ms

    def sample_track_loss(self, fixation_count: int) -> range:
        """Return the indices of a screen's lost fixations. The first, on the drift target, is never lost."""
        if fixation_count < 2 or not self._sample_event(TRACK_LOSS_PROBABILITY):
            return range(0)
        start = self._rng.randrange(1, fixation_count)
        is_recovered = self._rng.random() < 0.5
        return range(start, self._rng.randint(start + 1, fixation_count) if is_recovered else fixation_count)

    def _sample_event(self, probability: float) -> bool:
        return self._is_enabled and self._rng.random() < probability
