"""Small ASC trials with interest areas."""

from tests.support.recording_factory import format_asc_block, format_asc_fixation

WORDS = ["RECTANGLE 1 0 0 100 50 猫が", "RECTANGLE 2 100 0 200 50 魚を", "RECTANGLE 3 200 0 300 50 見た"]


def format_trial(start, name, *x_positions, areas=WORDS, messages=()):
    """Return a trial with a fixation of 100 ms at each x, every 100 ms."""
    return "\n".join(
        [
            f"MSG {start} TRIALID {name}",
            *(f"MSG {start} !V IAREA {area}" for area in areas),
            format_asc_block(
                start,
                start + 900,
                *(format_asc_fixation(start + 100 * n, 100, x) for n, x in enumerate(x_positions)),
            ),
            *(f"MSG {start + time} {text}" for time, text in messages),
            f"MSG {start + 950} TRIAL_RESULT 0",
        ]
    )
