"""Moved to `api/resources.py`."""

from comporta.api.resources import Waiting as Waiting
from comporta.api.resources import WaitingText as WaitingText
