"""The credential of a language model behind an OpenAI-compatible API. Its password is the API key."""

from pydantic import Field

from comporta.columnar.workbench import Workbench
from comporta.model.i18n import later
from comporta.model.shape import Name, Shape


class Config(Shape):
    base_url: Name = Field(
        description=later("The API's address, up to /chat/completions."), examples=["http://localhost:11434/v1"]
    )
    model: Name = Field(description=later("The model's name, as the API spells it."), examples=["llama3.2"])


def check(config: Config, password: str | None, bench: Workbench) -> str:
    """Names the model and its host. It asks one short question, since a list of models proves neither key nor model."""
    from comporta.sources.web.chat import chat, chat_request, object_schema
    from comporta.sources.web.client import Terms, open_web
    from comporta.sources.web.messages import parse_url
    from comporta.sources.web.tasks import complete

    request = chat_request(config.model, object_schema({"ok": {"type": "boolean"}}))
    request["messages"] = [{"role": "user", "content": 'Answer with this JSON: {"ok": true}'}]

    async def ask() -> None:
        async with open_web(Terms(timeout=120, retries=0), lambda _line: None) as web:
            await chat(web, config.base_url, password, request)

    complete(ask, bench.cancellation)
    return f"{config.model} ({parse_url(config.base_url).netloc.decode()})"
