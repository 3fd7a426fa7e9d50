"""Routes: desks."""

from fastapi import APIRouter

router = APIRouter(tags=["desks"])
