"""What a web server's reply holds: the name and kind of its file, or a page in its place."""

import re
from email.message import Message

import httpx

from comporta.http_client.messages import Reply
from comporta.model.redaction import looks_random

HEAD_BYTES = 64 << 10
_DATA = re.compile(r".+\.(csv|tsv|txt|xls[xmb]?|ods|parquet|pq|jsonl?|ndjson|xml|zip|gz|re[mt]|dat|prn)", re.I)
"""The name of a file, unlike that of a program that serves files, such as exportar.action."""
_BY_TYPE = {
    "spreadsheetml": ".xlsx",
    "macroenabled": ".xlsm",
    "opendocument.spreadsheet": ".ods",
    "ndjson": ".jsonl",
    "csv": ".csv",
}
_BY_START = {
    rb"PAR1": ".parquet",
    rb"\xd0\xcf\x11\xe0": ".xls",
    rb"PK\x03\x04.*opendocument\.spreadsheet": ".ods",
    rb"PK\x03\x04.{26}(\[Content_Types\]\.xml|_rels/|xl/|docProps/)": ".xlsx",
    rb"PK\x03\x04": ".zip",
    rb"(\xef\xbb\xbf)?\s*[\[{]": ".json",
    rb"(\xef\xbb\xbf)?\s*<": ".xml",
}
_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?(\s|<\?xml.*?>|<!--.*?-->)*+"
    rb"<(!doctype html|html|head|body|meta|script|title|form|div|br|h1)[\s>/]",
    re.I | re.S,
)


def file_name(asked: httpx.URL, reply: Reply) -> str:
    """The URL's own name for the file, or else the reply's. One that has no ending gets that of its content."""
    header = Message()
    header["content-disposition"] = reply.headers.get("content-disposition", "")
    names = [re.split(r"[/\\]", each)[-1] for each in (asked.path, header.get_filename(""), reply.call.url.path)]
    if named := next(filter(_DATA.fullmatch, names), None):
        return named
    by_type = (ending for word, ending in _BY_TYPE.items() if word in _media(reply))
    by_start = (ending for start, ending in _BY_START.items() if re.match(start, reply.content, re.S))
    # The last step of such a URL may be its token.
    stem = names[1] or ("" if looks_random(names[0]) else names[0]) or "download"
    is_table = "ms-excel" in _media(reply) and re.match(rb"\W*<", reply.content)
    return stem + (".xls" if is_table else next(by_type, next(by_start, "" if "." in stem else ".csv")))


def is_a_message(reply: Reply, name: str) -> bool:
    """Whether it is a web page, or JSON under the name of another format, as a login page or an error is."""
    if "json" in _media(reply) and re.match(rb'\s*\{\s*"', reply.content):
        return not re.search(r"json|\.gz$", name, re.I)
    is_download = "html" not in _media(reply) or "filename" in reply.headers.get("content-disposition", "")
    # Many programs export a page with a table as a workbook.
    if name.lower().endswith(".xls") and is_download and b"<table" in reply.content.lower():
        return False
    return bool(_PAGE.match(reply.content))


def _media(reply: Reply) -> str:
    return str(reply.headers.get("content-type", "")).lower()
