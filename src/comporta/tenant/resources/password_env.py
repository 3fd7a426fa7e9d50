"""The environment variables that credentials name as their passwords."""

from comporta.model.environment import is_own_setting, is_server_setting
from comporta.model.resources import Credential
from comporta.tenant.estate import Estate


def password_variables(estate: Estate) -> set[str]:
    """Flows do not see these."""
    return {each.password_env for each in estate.resources().all(Credential).values() if each.password_env}


def offered_passwords(estate: Estate, built_in: bool) -> set[str]:
    """Those that an agent reads for this tenant's jobs."""
    is_setting = is_server_setting if built_in else is_own_setting
    return {name for name in password_variables(estate) if not is_setting(name)}
