"""A small ASC recording with interest areas, for reviews of other programs' files."""

SCREEN_KEY = ("007", "a")
WORDS = [(1, 100, 100, "=1+1"), (2, 300, 100, "<b>猫"), (3, 100, 200, "が"), (4, 300, 200, "鳴く")]
"""Unit, left, top and text."""


def format_recording(*messages):
    """Return three trials that start with `messages`. In the first two, word n is fixated once, for 100 n ms."""
    lines = ["MSG 1 DISPLAY_COORDS 0 0 799 599"]
    for number, name in enumerate(["a", "b/c", "empty"], 1):
        t = 10_000 * number
        lines += [f"MSG {t} TRIALID {name}", f"START {t} RIGHT EVENTS", "EVENTS GAZE RIGHT RATE 1000.00"]
        lines += [f"MSG {t + 1} {text}" for text in messages]
        lines += [
            f"MSG {t + 2} !V IAREA RECTANGLE {n} {x} {y} {x + 200} {y + 100} {word}"
            for n, x, y, word in WORDS
        ]
        if name != "empty":
            lines += [
                f"EFIX R {t + 500 * n} {t + 600 * n - 1} {100 * n} {x + 60}.0 {y + 55}.0 900"
                for n, x, y, _ in WORDS
            ]
        lines += [f"END {t + 3000} EVENTS", f"MSG {t + 3001} TRIAL_RESULT 0"]
    return "\n".join(lines) + "\n"


def write_review_recording(directory, *messages):
    directory.mkdir(exist_ok=True)
    (directory / "007.asc").write_text(format_recording(*messages), encoding="utf-8")
    return directory / "007.asc"
