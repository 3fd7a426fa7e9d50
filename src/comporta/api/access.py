"""Users, their roles and their tokens."""

from typing import Literal, Protocol, get_args

from comporta.model.values import Value

Role = Literal["viewer", "editor", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)


class Actor(Value):
    """A user, as a member of one tenant."""

    id: int
    name: str
    role: Role

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


class Access(Protocol):
    pass
