import dataclasses
import inspect

import pytest

from comporta.cli.quick_classes import defer_dataclass_methods


def test_a_dataclass_whose_methods_wait_for_their_first_call_acts_as_any_other(monkeypatch):
    # So that it is put back.
    monkeypatch.setattr(dataclasses, "_create_fn", getattr(dataclasses, "_create_fn", None), raising=False)
    defer_dataclass_methods()

    @dataclasses.dataclass(frozen=True, order=True)
    class Login:
        user: str
        password: str = dataclasses.field(default="", repr=False, compare=False)

    @dataclasses.dataclass(frozen=True, slots=True)
    class Far(Login):
        host: str = "a"

    class Plain(Login):
        pass

    assert list(inspect.signature(Login).parameters) == ["user", "password"]
    for _call in ("first", "later"):
        assert len({Plain("a", "x"), Plain("a", "y"), Login("a"), Far("a"), Far("a"), Far("a", host="b")}) == 4
        assert Login("a") < Login("b")
        assert repr(Far("a", "secret")).endswith("Far(user='a', host='a')")
        for value in (Plain("a"), Login("a"), Far("a")):
            with pytest.raises(dataclasses.FrozenInstanceError):
                value.user = "b"
            with pytest.raises(dataclasses.FrozenInstanceError):
                del value.user
