"""Load pairs, and what each does to sample rows."""

from fastapi import APIRouter

router = APIRouter(tags=["loads"])
