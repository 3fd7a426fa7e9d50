"""What stands between the network and the routes."""

from fastapi import FastAPI


def protect(app: FastAPI) -> None:
    pass
