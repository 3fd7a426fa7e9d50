"""The credential of a language model behind an OpenAI-compatible API. Its password is the API key."""

from pydantic import Field

from comporta.columnar.runtime import Runtime
from comporta.model.i18n import later
from comporta.model.shape import Name, Shape


class Config(Shape):
    base_url: Name = Field(
        description=later("The API's address, up to /chat/completions."), examples=["http://localhost:11434/v1"]
    )
    model: Name = Field(description=later("The model's name, as the API spells it."), examples=["llama3.2"])


def check(config: Config, password: str | None, runtime: Runtime) -> str:
    """Names the model and its host. It asks one short question, since a list of models proves neither key nor model."""
    from comporta.http_client.chat import chat, chat_request, object_schema
    from comporta.http_client.client import Terms, open_web
    from comporta.http_client.messages import parse_url
    from comporta.http_client.tasks import complete

    request = chat_request(config.model, object_schema({"ok": {"type": "boolean"}}))
    request["messages"] = [{"role": "user", "content": 'Answer with this JSON: {"ok": true}'}]

    async def ask() -> None:
        async with open_web(Terms(timeout=120, retries=0), lambda _line: None) as web:
            await chat(web, config.base_url, password, request)

    complete(ask, runtime.cancellation)
    return f"{config.model} ({parse_url(config.base_url).netloc.decode()})"
