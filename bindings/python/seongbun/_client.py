"""Answers from a remote service, over HTTP."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ._native import LabelCheck, Lookup, Reading, Translation
from ._reader import Backend, Label, Reader

# Few enough for a reply with facts to stay at a few MiB, and for a request under the limit of 64 MiB.
LABELS_PER_CALL = 200
LETTERS_PER_CALL = 1_000_000
# The seconds before each new try, when the service is busy or restarting.
PAUSES = (0.25, 1.0, 3.0)
BUSY = (429, 502, 503, 504)
BAD_REQUEST = (409, 413, 422)


class ServiceError(OSError):
    """The service refused the caller, or failed. `errno` is the HTTP status."""


class Client(Reader):
    """A running `seongbun serve` or `seongbun-normalizer`, by the URL of its HTTP port."""

    def __init__(self, url: str, token: str = "", *, timeout: float = 60) -> None:
        url = url if "://" in url else f"http://{url}"
        if not url.startswith(("http://", "https://")) or "@" in url:
            raise ValueError("url: expected http://HOST:PORT or https://HOST, with no password in it")
        token = token.strip()
        if not (token.isascii() and token.isprintable()):
            raise ValueError("token: it has letters that a header cannot hold")
        self._routes = Routes(url.rstrip("/"), token, timeout)

    def _backend(self) -> Backend:
        return self._routes

    def __repr__(self) -> str:
        return f"Client({self._routes.url!r})"


@dataclass(frozen=True)
class Routes:
    url: str
    token: str = field(repr=False)
    timeout: float

    def normalize(self, labels: list[Label], avoid: list[str], omit_facts: bool) -> list[Reading]:
        results = self.results("normalize", labels, {"avoid": avoid, "omit_facts": omit_facts})
        return [Reading.from_json(result) for result in results]

    def translate(self, labels: list[Label], to: str) -> list[Translation]:
        return [Translation.from_json(result) for result in self.results("translate", labels, {"to": to})]

    def check(self, labels: list[Label], markets: list[str], product_type: str) -> list[LabelCheck]:
        results = self.results("check", labels, {"markets": markets, "product_type": product_type})
        return [LabelCheck.from_json(result) for result in results]

    def lookup(self, query: str) -> Lookup:
        return Lookup.from_json(self.post("lookup", {"query": query}))

    def results(self, route: str, labels: list[Label], options: dict[str, Any]) -> Iterator[str]:
        for some in split(labels):
            fields = [{"text": text, "title": title, "brand": brand} for text, title, brand in some]
            reply = json.loads(self.post(f"{route}/batch", {"labels": fields} | options))
            yield from map(json.dumps, reply["results"])

    def post(self, route: str, body: dict[str, Any]) -> str:
        content = json.dumps(body, ensure_ascii=False).encode()
        for pause in PAUSES:
            try:
                return self.post_once(route, content)
            except ServiceError as error:
                if error.errno not in BUSY:
                    raise
            time.sleep(pause)
        return self.post_once(route, content)

    def post_once(self, route: str, content: bytes) -> str:
        # These take longer to import than all the rest, and most programs have no client.
        from urllib.error import HTTPError
        from urllib.request import Request, urlopen

        request = Request(f"{self.url}/v1/{route}", content, {"content-type": "application/json"})
        if self.token:
            request.add_unredirected_header("authorization", f"Bearer {self.token}")
        try:
            with urlopen(request, timeout=self.timeout) as response:
                reply: bytes = response.read()
        except HTTPError as error:
            with error:
                is_ours = error.headers.get_content_type() == "application/json"
                detail = json.load(error).get("detail", error.reason) if is_ours else error.reason
            if error.code in BAD_REQUEST:
                raise ValueError(detail) from None
            raise ServiceError(error.code, f"{request.full_url}: {detail}") from None
        return reply.decode()


def split(labels: list[Label]) -> Iterator[list[Label]]:
    some: list[Label] = []
    letters = 0
    for label in labels:
        some.append(label)
        letters += sum(map(len, label))
        if len(some) == LABELS_PER_CALL or letters > LETTERS_PER_CALL:
            yield some
            some, letters = [], 0
    if some:
        yield some
