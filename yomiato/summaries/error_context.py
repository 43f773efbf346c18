"""Add the location of an input to the errors raised while it is processed."""

from collections.abc import Iterator
from contextlib import contextmanager

from yomiato.core.errors import NO_LOCATION, Location, YomiatoError


@contextmanager
def add_error_location(location: Location) -> Iterator[None]:
    """Re-raise any `YomiatoError` at `location`, narrowed by the location that the error already has."""
    try:
        yield
    except YomiatoError as error:
        message = error.message
        if error.location == NO_LOCATION:
            message = message[:1].lower() + message[1:]
        fields = {name: value for name, value in vars(error.location).items() if value is not None}
        if location.name and error.location.name:
            fields["name"] = f"{location.name}, {error.location.name}"
        raise YomiatoError(message, error.code, location.narrow(**fields)) from None
