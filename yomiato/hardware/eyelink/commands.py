"""Build the commands that configure an EyeLink."""

from yomiato.study.settings.lab import LabSettings

EVENT_FILTER = "LEFT,RIGHT,FIXATION,SACCADE,BLINK,MESSAGE,BUTTON,INPUT"


def build_setup_commands(lab: LabSettings, tracker_version: str) -> list[str]:
    """Return the commands that apply `lab` to a tracker whose version is, for example, "EYELINK CL 5.15"."""
    settings = lab.tracker
    major_version = int(float(tracker_version.split()[-1]))
    head_target = ",HTARGET" if major_version > 3 else ""
    rate_commands = [] if settings.sample_rate_hz == "host" else [f"sample_rate = {settings.sample_rate_hz}"]
    return [
        f"screen_pixel_coords = {format_screen_coordinates(lab)}",
        *rate_commands,
        f"calibration_type = {settings.calibration}",
        f"file_event_filter = {EVENT_FILTER}",
        f"link_event_filter = {EVENT_FILTER}",
        f"file_sample_data = LEFT,RIGHT,GAZE,HREF,RAW,AREA,GAZERES,BUTTON,STATUS,INPUT{head_target}",
        f"link_sample_data = LEFT,RIGHT,GAZE,GAZERES,AREA,STATUS,INPUT{head_target}",
        # Opening the connection overwrites the Host PC's values for the next four settings.
        "recording_parse_type = GAZE",
        f"saccade_velocity_threshold = {settings.saccade_velocity_deg_s}",
        f"saccade_acceleration_threshold = {settings.saccade_acceleration_deg_s2}",
        f"saccade_motion_threshold = {settings.saccade_motion_deg}",
    ]


def format_screen_coordinates(lab: LabSettings) -> str:
    """Return "left top right bottom" of the screen, in inclusive pixel coordinates."""
    return f"0 0 {lab.screen.width_px - 1} {lab.screen.height_px - 1}"
