"""The `Auth` option."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from comporta.model.i18n import _, later
from comporta.model.shape import Name as Filled
from comporta.model.shape import Shape, invalid
from comporta.nodes.hints import by_type
from comporta.nodes.http.fields import HEADER_NAME, Content, HeaderMap, Verb
from comporta.nodes.option_types import Text, lower_case

_NEEDS = {
    "basic": ["Username"],
    "bearer": ["Token"],
    "api_key": ["Name", "Token"],
    "oauth2": ["URL", "ClientID", "ClientSecret"],
    "login": ["URL"],
}
_TAKES = {
    "basic": ["Password"],
    "bearer": ["Name", "In", "Prefix"],
    "api_key": ["In", "Prefix"],
    "oauth2": ["ClientIn", "Scope", "Headers", "Body", "TokenPath", "Name", "In", "Prefix"],
    "login": ["Method", "Headers", "Body", "Username", "Password", "TokenPath", "Name", "In", "Prefix"],
}


class AuthOptions(Shape):
    model_config = ConfigDict(json_schema_extra=by_type(_NEEDS | {"basic": ["Username", "Password"]}, _TAKES))

    Type: Annotated[Literal["basic", "bearer", "api_key", "oauth2", "login"], lower_case] = Field(
        description=later("How the API knows the caller. oauth2 is the client credentials grant."), examples=["bearer"]
    )
    Token: Text | None = Field(
        None,
        description=later(
            "For bearer and api_key. Typed here, it is stored as a secret when saved, and sent only to "
            "this node's hosts; editors can use it there but not read it."
        ),
        examples=["{API_TOKEN}"],
    )
    Username: Text | None = Field(
        None, description=later("For basic, and for a login request that takes basic."), examples=["{API_USER}"]
    )
    Password: Text | None = Field(
        None,
        description=later(
            "Goes with Username. Typed here, it is stored as a secret when saved, and sent only to "
            "this node's hosts; editors can use it there but not read it."
        ),
        examples=["{API_PASSWORD}"],
    )
    Name: Filled | None = Field(
        None,
        description=later("The header or parameter that carries the token. Authorization unless given."),
        examples=["X-API-Key"],
    )
    In: Annotated[Literal["header", "query"], lower_case] = Field("header", description=later("Where the token goes."))
    Prefix: str | None = Field(
        None,
        description=later("A word before the token. Bearer unless Name is given, and then none."),
        examples=["Token"],
    )
    URL: Filled | None = Field(
        None,
        description=later("For oauth2 and login: where the token is asked for."),
        examples=["https://api.example.com/oauth/token"],
    )
    ClientID: Text | None = Field(None, description=later("For oauth2."), examples=["{CLIENT_ID}"])
    ClientSecret: Text | None = Field(
        None,
        description=later(
            "For oauth2. Typed here, it is stored as a secret when saved, and sent only to "
            "this node's hosts; editors can use it there but not read it."
        ),
        examples=["{CLIENT_SECRET}"],
    )
    ClientIn: Annotated[Literal["header", "body"], lower_case] = Field(
        "header", description=later("For oauth2: where the client's id and secret go.")
    )
    Scope: Filled | None = Field(None, description=later("For oauth2."), examples=["pedidos.read"])
    Method: Verb = Field("POST", description=later("The method of the login request."))
    Headers: HeaderMap = Field(
        {}, description=later("The headers of the request for the token."), examples=[{"AppKey": "{APP_KEY}"}]
    )
    Body: Content | None = Field(
        None,
        description=later("The body of the login request. For oauth2, a map of further fields."),
        examples=[{"usuario": "{API_USER}", "senha": "{API_PASSWORD}"}],
    )
    TokenPath: Filled | None = Field(
        None,
        description=later(
            "Where that reply holds the token: a path, or header:NAME. For oauth2, access_token unless given; "
            "a login without it goes by cookies."
        ),
        examples=["data.token"],
    )

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if missing := [name for name in _NEEDS[self.Type] if getattr(self, name) is None]:
            raise invalid(_("of type {type} needs {names}.", type=self.Type, names=", ".join(missing)))
        taken = ["Type", *_NEEDS[self.Type], *_TAKES[self.Type]]
        fields = type(self).model_fields
        if idle := [name for name in fields if name not in taken and getattr(self, name) != fields[name].default]:
            raise invalid(_("of type {type} does not take {names}.", type=self.Type, names=", ".join(idle)))
        if self.In == "query" and self.Name is None:
            raise invalid(_("needs Name, the parameter that carries the token."))
        if self.In == "header" and self.Name and not HEADER_NAME.fullmatch(self.Name):
            raise invalid(_('cannot hold "{name}", which is not the name of a header.', name=self.Name))
        if self.Type == "oauth2" and not isinstance(self.Body, dict | None):
            raise invalid(_("of type oauth2 needs its Body to be a map."))
        return self
