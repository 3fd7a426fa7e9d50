"""/healthz and /metrics."""

from fastapi import APIRouter

router = APIRouter(tags=["monitoring"])


@router.get("/healthz")
def health() -> dict[str, str]:
    return {"status": "ok"}
