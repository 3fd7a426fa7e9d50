"""What forms ask: variables in reach, new tables, discovery."""

from fastapi import APIRouter

router = APIRouter(tags=["forms"])
