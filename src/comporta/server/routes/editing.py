"""A flow as it is being edited: its findings and its YAML."""

from fastapi import APIRouter

router = APIRouter(tags=["editing"])
