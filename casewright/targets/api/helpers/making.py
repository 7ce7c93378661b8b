"""Values that are new in each run."""

import random
import string
import time
import uuid


def unique(prefix: str) -> str:
    """A name that no earlier run has used."""
    return f"{prefix}{uuid.uuid4().hex[:8]}"


def letters() -> str:
    """A word that no earlier run has used."""
    return "".join(random.SystemRandom().choices(string.ascii_lowercase, k=8))


def iso_time() -> str:
    seconds, milliseconds = divmod(int(time.time() * 1000), 1000)
    return time.strftime(f"%Y-%m-%dT%H:%M:%S.{milliseconds:03}Z", time.gmtime(seconds))


def javascript_date(days: float) -> str:
    """The time so many days from now, as Postman writes a date."""
    moment = time.gmtime(time.time() + days * 86400)
    return time.strftime("%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)", moment)
