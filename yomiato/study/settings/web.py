"""The `[web]` section of study.toml."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from yomiato.study.settings.base import Section


class WebSettings(Section):
    """Sessions in participants' browsers, which `yomiato serve` runs."""

    consent_file: str | None = None
    """The text file that participants agree to. The default is `consent.txt` or, without it, a built-in notice."""
    access: Literal["auto", "open", "links"] = "auto"
    """`open` admits any id, and `links` only one-time links. `auto` is `links` as soon as the study has any."""
    pseudonymize_ids: bool = False
    """Treat the ID of `/?id=ID` as a platform's worker id, which stays in `private/`."""
    return_url: str | None = None
    """The address that a participant is sent to at the end. `{code}` in it is replaced by the completion code."""
    quota: int | None = Field(default=None, ge=1)
    """The number of browser sessions at which the study closes. Drop-outs and excluded participants do not count."""
    dropout_minutes: float = Field(default=30, gt=0)
    """The idle time after which an unfinished session no longer counts for the quota and the balance of lists."""
    new_sessions_per_hour: int = Field(default=600, ge=1)
    """The maximum number of sessions that one IP address can begin in an hour."""
    min_font_px: float = Field(default=16, ge=8, le=200)
    """The smallest width, in CSS pixels, to which a full-width character may shrink. It sets the smallest window."""
    min_frame_hz: float = Field(default=20, ge=0)
    """Exclude a screen or an answer during which the browser drew fewer frames a second. 0 excludes none."""
    exclude_lost_focus: bool = True
    """Exclude a screen or an answer during which the participant switched to another window or tab."""

    @field_validator("return_url")
    @classmethod
    def _validate_url(cls, url: str | None) -> str | None:
        return url if url is None else validate_web_url(url)


def validate_web_url(url: str) -> str:
    """Return `url` without surrounding spaces. Raise `ValueError` unless it is an HTTP or HTTPS address."""
    parts = urlsplit(url.strip())
    if parts.scheme not in {"http", "https"} or not parts.hostname:
        raise ValueError("must be an address that starts with https://")
    return url.strip()
