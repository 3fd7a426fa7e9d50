"""A tenant at a glance, and its lineage."""

from fastapi import APIRouter

router = APIRouter(tags=["overview"])
