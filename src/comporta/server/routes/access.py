"""Issuing an API token, which through a server is always for the caller."""

from fastapi import APIRouter, Request

from comporta.api.access import IssuedToken, NewToken
from comporta.server.routes.operations import Admitted, route

router = APIRouter()


@route(router, "issue_token")
def issue_token(tenant: Admitted, asked: NewToken, request: Request) -> IssuedToken:
    issued = tenant.access.issue_token(None, asked)
    request.state.subjects = issued.audit_subjects()
    return issued
