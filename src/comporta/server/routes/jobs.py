"""What an agent calls."""

from fastapi import APIRouter

router = APIRouter(tags=["jobs"])
