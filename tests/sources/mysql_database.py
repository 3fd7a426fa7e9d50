"""A MariaDB or MySQL server for the tests, and the values that its columns must give back."""

import struct
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pymysql
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from comporta.testing import TABLE, Specimen
from scripts.mariadb_server import connect, mariadb_server

PASSWORD = "s3nha ç€'\""
WIDE = "1234567890123456789012345678.0123456789"
VALUES = [
    ("DECIMAL(38, 10)", f"-{WIDE}", "decimal(38,10)", Decimal(f"-{WIDE}")),
    ("DECIMAL(38, 2) ZEROFILL", "12.5", "decimal(38,2)", Decimal("12.50")),
    ("DECIMAL(5) UNSIGNED", "99999", "decimal(5,0)", Decimal(99999)),
    ("DECIMAL(4, 4)", "-0.9999", "decimal(4,4)", Decimal("-0.9999")),
    ("DECIMAL(65, 30)", WIDE, "decimal(38,10)", Decimal(WIDE)),
    ("BIGINT", "-9007199254740993", "long", -9007199254740993),
    ("BIGINT UNSIGNED", "18446744073709551615", "decimal(20,0)", Decimal(2**64 - 1)),
    ("INT UNSIGNED", "4294967295", "long", 2**32 - 1),
    ("INT(8) ZEROFILL", "42", "long", 42),
    ("MEDIUMINT", "-8388608", "integer", -8388608),
    ("MEDIUMINT UNSIGNED", "16777215", "integer", 16777215),
    ("SMALLINT UNSIGNED", "65535", "integer", 65535),
    ("TINYINT UNSIGNED", "255", "short", 255),
    ("TINYINT(1)", "2", "byte", 2),
    ("BOOLEAN", "-1", "byte", -1),
    ("FLOAT", "16777215", "float", 16777215.0),
    ("FLOAT", "12345.67", "float", struct.unpack("f", struct.pack("f", 12345.67))[0]),
    ("DOUBLE", "0.30000000000000004e0", "double", 0.1 + 0.2),
    ("BIT(1)", "1", "boolean", True),
    ("BIT(1)", "0", "boolean", False),
    ("BIT(12)", "2609", "long", 2609),
    ("BIT(64)", "18446744073709551615", "decimal(20,0)", Decimal(2**64 - 1)),
    ("YEAR", "2155", "short", 2155),
    ("DATE", "'0001-01-01'", "date", date.min),
    ("DATE", "'9999-12-31'", "date", date.max),
    ("DATETIME", "'0001-01-01'", "timestamp_ntz", datetime.min),
    ("DATETIME(6)", "'9999-12-31 23:59:59.999999'", "timestamp_ntz", datetime.max),
    ("TIMESTAMP(3) NULL", "'2018-12-01 10:00:00.5'", "timestamp", datetime(2018, 12, 1, 13, 0, 0, 500000, UTC)),
    ("TIME", "'-838:59:59'", "string", "-838:59:59"),
    ("TIME", "'00:00:00'", "string", "00:00:00"),
    ("TIME(3)", "'-00:00:00.05'", "string", "-00:00:00.050"),
    ("JSON", """'{"a": [1, null, "ç"]}'""", "string", '{"a": [1, null, "ç"]}'),
    ("ENUM('não', 'sim')", "'não'", "string", "não"),
    ("SET('a', 'b', 'c')", "'c,a'", "string", "a,c"),
    ("VARCHAR(9) CHARACTER SET latin1", "x'41C7C34F80'", "string", "AÇÃO€"),
    ("VARCHAR(9) COLLATE utf8mb4_bin", "'🙂 '", "string", "🙂 "),
    ("CHAR(4)", "'a'", "string", "a"),
    ("TEXT", "x'610062'", "string", "a\0b"),
    ("TEXT", "''", "string", ""),
    ("BINARY(3)", "x'FF'", "binary", b"\xff\0\0"),
    ("BLOB", "x'00FBFE'", "binary", b"\0\xfb\xfe"),
    ("POINT", "POINT(1, 2)", "binary", struct.pack("<IBIdd", 0, 1, 1, 1, 2)),
]
SLOW = "SELECT SLEEP(60) AS id"


def write_certificate(folder, name):
    """Signed by itself, for localhost."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    certificate = builder.add_extension(x509.BasicConstraints(True, None), True).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
    (folder / f"{name}.key").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))


class Server:
    def __init__(self, port, root):
        self.root = root
        self.config = {"hostname": "127.0.0.1", "port": port, "database": "erp", "username": "etl"}

    def __call__(self, sql, *arguments):
        with self.root.cursor() as cursor:
            cursor.execute(sql, arguments or None)
            return list(cursor.fetchall())

    def threads(self, like="SELECT SLEEP%"):
        return [id for (id,) in self("SELECT id FROM information_schema.processlist WHERE info LIKE %s", like)]

    def cut(self, like="SELECT SLEEP%"):
        for id in self.threads(like):
            with suppress(pymysql.OperationalError):
                self(f"KILL {id}")

    def specimen(self):
        return Specimen(
            "mysql",
            self.config,
            self,
            PASSWORD,
            types={"timestamp": "DATETIME(6)", "instant": "TIMESTAMP(6) NULL"},
            literals={"instant": "LEFT('{0}', LENGTH('{0}') - 6)"},
            text_literal=self.root.escape,
            values=VALUES,
            slow_query=SLOW,
            running=lambda: len(self.threads()),
            cut=self.cut,
            writes=["SELECT wipe() AS id"],
            wrong=[
                ({"password": "s3gredo"}, "Access denied"),
                ({"database": "nowhere"}, "nowhere"),
                ({"sslrootcert": "nowhere.pem"}, "nowhere.pem"),
            ],
        )


@contextmanager
def started(*options):
    with mariadb_server("--max-allowed-packet=40M", *options) as port, connect(port) as root:
        server = Server(port, root)
        server("SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '-03:00', sql_select_limit = 1000000")
        server("CREATE DATABASE erp CHARACTER SET utf8mb4")
        server("USE erp")
        server(f"CREATE FUNCTION wipe() RETURNS INT BEGIN DELETE FROM {TABLE}; RETURN 1; END")
        for host in ("localhost", "127.0.0.1"):
            server("CREATE USER etl@%s IDENTIFIED BY %s", host, PASSWORD)
            server("GRANT ALL ON *.* TO etl@%s", host)
        yield server
