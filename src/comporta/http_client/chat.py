"""One call of an OpenAI-compatible /chat/completions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from comporta.http_client.client import Web
from comporta.http_client.messages import Call, Reply, parse_url, turned_down
from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.model.values import to_json


@dataclass(frozen=True)
class Completion:
    text: str
    refusal: str | None
    cut: bool
    """It stopped at a limit on tokens."""
    tokens_in: int
    tokens_out: int


def chat_request(model: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """The body of a chat request, without its messages."""
    format = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
    return {"model": model, "response_format": format}


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    """Strict mode wants every property required, and no other allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


async def chat(web: Web, base_url: str, key: str | None, request: Mapping[str, Any]) -> Completion:
    base = parse_url(base_url)
    url = base.copy_with(path=base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
    headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {})
    call = Call("POST", url, headers, to_json(request).encode(errors="backslashreplace"))
    # No wait fills an empty account, though it is reported as a 429.
    reply = await web.insist(lambda: web.follow(call), lambda reply: b"insufficient_quota" in reply.content)
    if not reply.ok:
        raise turned_down(reply, _advice(reply))
    try:
        document = json.loads(reply.content)
        choice, usage = document["choices"][0], document.get("usage") or {}
        text, ending = choice["message"].get("content") or "", choice.get("finish_reason")
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        refusal = choice["message"].get("refusal") or (ending if ending == "content_filter" else None)
        tokens = [int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")]
        return Completion(text.strip(), refusal and str(refusal), ending == "length", *tokens)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise SourceError(
            _("the reply to {reply} is not a chat completion. {start}", reply=reply, start=reply.start),
            _("Check the credential's base_url; it usually ends in /v1."),
        ) from None


def _advice(reply: Reply) -> str:
    if reply.status in (401, 402, 403, 429):
        return _("Check the API key, which is the credential's password, and the account's balance.")
    if reply.status in (404, 405):
        return _("Check the credential's model, and its base_url, which usually ends in /v1.")
    return _("Check the credential's model: it must take a JSON schema as response_format, and a row of this length.")
