"""Moved to `api/requests.py`."""

from comporta.api.requests import MOST_LISTED as MOST_LISTED
