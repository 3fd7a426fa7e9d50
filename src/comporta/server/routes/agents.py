"""Routes: agents."""

from fastapi import APIRouter

router = APIRouter(tags=["agents"])
