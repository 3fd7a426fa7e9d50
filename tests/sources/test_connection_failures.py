"""Common failures to connect are explained in the user's language, before the driver's own words."""

import socket

import pytest

from comporta.model.connection_failures import explained
from comporta.model.i18n import speaking

PG = 'connection to server at "10.0.0.5", port 5432 failed: '
SAID = {
    "o nome do servidor não foi encontrado": [
        "failed to resolve host 'erp': [Errno -2] Name or service not known",
        'could not translate host name "erp" to address: Este host não é conhecido.',
        "Can't connect to MySQL server on 'erp' ([Errno -3] Temporary failure in name resolution)",
        'Unable to complete network request to host "erp".; Failed to locate host machine.',
        "TCP Provider: Error code 0x2AF9",
        "[Errno 11001] getaddrinfo failed",
    ],
    "a conexão foi recusada": [
        PG + "Connection refused",
        "Can't connect to MySQL server on 'ssl' ([Errno 111] Connection refused)",
        "DPY-6005: cannot connect to database. [Errno 111] Connection refused",
        "ORA-12541: TNS:não há listener",
    ],
    "a rede não tem rota": [PG + "No route to host"],
    "o servidor não respondeu a tempo": [
        "connection timeout expired",
        "Login timeout expired",
        "Can't connect to MySQL server on 'erp' (timed out)",
        "ORA-12170: TNS:Connect timeout occurred",
    ],
    "não foi possível estabelecer a conexão segura": [
        PG + "server does not support SSL, but SSL was required",
        "SSL Provider: [error:0A000086:SSL routines::certificate verify failed:self-signed certificate]",
        "<SSL Error> handshake",
    ],
    "o servidor não está acessível": [
        'Unable to complete network request to host "erp".; Failed to establish a connection.',
        "[Informix]Attempt to connect to database server (ol_erp) failed. (-908)",
    ],
    "o banco de dados não existe": [
        PG + 'FATAL:  database "timed out" does not exist',
        PG + 'FATAL:  banco de dados "erp" não existe',
        "Unknown database 'erp'",
        "Access denied for user 'etl'@'%' to database 'erp'",
        'Cannot open database "erp" requested by the login. The login failed.',
        'I/O error during "open" operation for file "erp.fdb"; Error while trying to open file',
        'DPY-6001: Service "erp" is not registered with the listener',
    ],
    "o servidor não aceita conexões deste usuário": [PG + 'FATAL:  no pg_hba.conf entry for host "x", SSL encryption'],
    "o usuário ou a senha foram recusados": [
        PG + 'FATAL:  password authentication failed for user "etl"',
        PG + "fe_sendauth: no password supplied",
        "Access denied for user 'etl'@'10.0.0.9' (using password: YES)",
        "Login failed for user 'etl'.",
        "Falha de logon do usuário 'etl'.",
        "Your user name and password are not defined. Ask your database administrator to set up a Firebird login.",
        "ORA-01017: invalid username/password; logon denied",
        "[Informix]Incorrect password or user etl is not known on the database server. (-951)",
        "<COMMUNICATION LINK ERROR> Access Denied",
    ],
}


@pytest.mark.parametrize("cause", SAID)
def test_a_drivers_words_are_explained_and_kept(cause):
    with speaking("pt_BR"):
        for reason in SAID[cause]:
            assert explained(reason, at_login=True).startswith(cause), reason
            assert explained(reason, at_login=True).endswith(f". Detalhe: {reason}")


def test_nothing_is_guessed():
    for reason in (PG + "FATAL:  sorry, too many clients already", 'FATAL:  role "ssl" is not permitted to log in'):
        assert explained(reason, at_login=True) == reason
    assert explained("Access Denied") == "Access Denied"


def test_real_drivers_failures_are_explained(project, erp):
    def cause(type, **config):
        config = {"hostname": "127.0.0.1", "port": erp.port, "database": erp.name, "username": "postgres"} | config
        project.save("credential", 2, key="other", type=type, config=config, retries=0)
        project("push")
        return project.text("credential", "test", "credential:2", code=9) + project.errors

    assert "the database does not exist" in cause("postgresql", database="absent")
    assert "the user or the password was refused" in cause("postgresql", username="nobody")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "the connection was refused" in cause("postgresql", port=closed.getsockname()[1])
