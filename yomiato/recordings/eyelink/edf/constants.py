"""The constants of the EDF format, which docs/reference/edf-format.md describes."""

from enum import IntEnum

MAGIC = b"SR_RESEARCH_"
HEADER_END = b"ENDP:\n"
FILE_END = b"\0\0"
MISSING = -0x8000

# The flags in a sample's first 16 bits.
SAMPLE, HALF_MS, UNKNOWN_BITS, HEAD = 0x0001, 0x0002, 0x000C, 0x0010
BUTTONS, INPUT, STATUS, PUPIL_SIZE = 0x0020, 0x0040, 0x0080, 0x0100
RESOLUTION, GAZE, HREF, RAW, FULL_TIME = 0x0200, 0x0400, 0x0800, 0x1000, 0x2000
EYE_BITS = {"left": 0x8000, "right": 0x4000}
# The two bits are swapped in an EVENTS_START record.
EVENT_BLOCK_EYE_BITS = {"left": 0x4000, "right": 0x8000}
DIAMETER = 0x80


class EventType(IntEnum):
    """The low six bits of an event's first byte."""

    PARSE_START = 1
    PARSE_END = 2
    BLINK_START = 3
    BLINK_END = 4
    SACCADE_START = 5
    SACCADE_END = 6
    FIXATION_START = 7
    FIXATION_END = 8
    FIXATION_UPDATE = 9
    PARSE_BREAK = 10
    SAMPLES_START = 15
    SAMPLES_END = 16
    EVENTS_START = 17
    EVENTS_END = 18
    MESSAGE = 24
    BUTTON = 25
    INPUT = 28


# The type of each table's start records. The type of its end records is one greater.
START_TYPES = {
    "fixations": EventType.FIXATION_START,
    "saccades": EventType.SACCADE_START,
    "blinks": EventType.BLINK_START,
}

# The tags of an event's fields.
START_TIME, END_TIME, TEXT = 0x21, 0x41, 0x5E
START_GAZE, END_GAZE, MEAN_GAZE = 0x2A, 0x4A, 0x6A
START_RESOLUTION, END_RESOLUTION = 0x2B, 0x4B
MEAN_PUPIL, PEAK_VELOCITY = 0x72, 0x93
INPUT_VALUE, BUTTON_STATE = 0x55, 0x56
# The tags of a block's start record, which reuses some of those values.
RATE, PRESCALER, VELOCITY_PRESCALER, PUPIL_PRESCALER = 0x41, 0x30, 0x51, 0x72
TRACKING, EVENT_TYPES, PUPIL_TYPE, FILTER, CONTENTS = 0x4B, 0x55, 0x56, 0x93, 0xB4


def get_field_size(tag: int) -> int:
    """Return the size in bytes of the value that follows `tag`."""
    return 4 if tag & 0x1F < 0x10 else 2


def decode_eyes(flags: int, eye_bits: dict[str, int] = EYE_BITS) -> tuple[str, ...]:
    """Return the eyes whose bit is set in `flags`."""
    return tuple(eye for eye, bit in eye_bits.items() if flags & bit)
