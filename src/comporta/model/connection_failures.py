"""Says in the user's language why a connection failed. Drivers say it in English, or in the server's language."""

import re

from comporta.model.i18n import _, later

_NETWORK = {
    later("the server's name was not found"): r"""
        name\ or\ service\ not\ known | nodename\ nor\ servname | name\ resolution | getaddrinfo | no\ such\ host
        | (resolve|translate|locate)\ host | unknown\ (\w+\ server\ )?host | no\ address\ associated
        | nome\ ou\ serviço\ desconhecido | \b(0x2AF9|0x2AFA|ORA-12545)\b | Errno\ 1100[12]
    """,
    later("the connection was refused at that address and port"): r"""
        connection\ refused | actively\ refused | conexão\ recusada | recusou\ ativamente
        | unable\ to\ connect\ to\ port | \b(0x274D|0x2749|ORA-12541)\b | WinError\ 10061
    """,
    later("the network has no route to the server"): r"""
        no\ route\ to\ host | (network|host)\ is\ unreachable | \b(0x2751|0x2743|ORA-12543)\b
    """,
    later("the server did not answer in time"): r"""
        timed\ out | timeout\ (has\ )?expired | \b(connect|read)timeout\b | tempo\ (limite|esgotado)
        | \b(0x274C|0x102|ORA-12170)\b | WinError\ 10060
    """,
    later("the secure connection (TLS) could not be made"): r"""
        \bcertificate\b | \b(SSL|TLS)\b(?!\ (off|on|encryption|SYSCALL)) | \bORA-(28759|2886\d|29024)\b
    """,
    later("the server cannot be reached at that address and port"): r"""
        failed\ to\ establish\ a\ connection | unable\ to\ complete\ network\ request | connection\ attempts\ failed
        | could\ not\ connect\ to\ the\ endpoint | attempt\ to\ connect\ to\ database\ server
    """,
}
# A wrong database comes first: some servers add that the login failed.
_SERVER = {
    later("the database does not exist, or this user may not open it"): r"""
        (database|banco\ de\ dados)\ +(does\ not\ exist|não\ existe|not\ found) | unknown\ database
        | cannot\ open\ database | abrir\ o\ banco\ de\ dados | denied\ for\ (user.*to\ )?database
        | while\ trying\ to\ open\ file | <NAMESPACE> | \b(ORA-125(05|14)|DPY-600[13])\b
    """,
    later("the server takes no connection of this user from this machine"): r"pg_hba | not\ allowed\ to\ connect",
    later("the user or the password was refused"): r"""
        authentication\ failed | autenticação.*falhou | no\ password\ supplied | role\ +(does\ not\ exist|não\ existe)
        | access\ denied | login\ failed | falha\ de\ logon | password\ (are\ not\ defined|is\ not\ correct)
        | incorrect\ password | \b(ORA-01017|invalid_grant)\b
    """,
}
_QUOTED = re.compile(r""""[^"]*"|(?<!\w)'[^']*'""")


def explained(reason: str, *, at_login: bool = False) -> str:
    """A common cause in plain words, followed by the driver's own. Any other is left as it is."""
    # A host or a database may be called anything, such as "ssl".
    words = _QUOTED.sub("", reason)
    for cause, pattern in (_SERVER | _NETWORK if at_login else _NETWORK).items():
        if re.search(pattern, words, re.IGNORECASE | re.VERBOSE):
            return _("{cause}. Detail: {reason}", cause=_(cause), reason=reason)
    return reason
