"""Any JSON API, as a system."""

from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from calibrant.domain.address import VARIABLE, is_http_url
from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import well_formed
from calibrant.domain.secrets import names_a_secret, note_secret
from calibrant.domain.system import HttpSpec
from calibrant.errors import CallError, InputError
from calibrant.net.bodies import decode, encode, excerpt
from calibrant.net.client import HttpClient
from calibrant.net.endpoint import Endpoint
from calibrant.net.secrets import read_variable
from calibrant.systems.replies import to_contexts, to_discarded, to_route, to_text, to_tool_calls
from calibrant.systems.reply_path import ReplyPath
from calibrant.systems.template import BodyTemplate

_PLAIN_PARAMETERS = ("version", "model", "lang", "language", "locale")
"""Their values are no keys, and an answer may well hold them."""


class HttpSystem:
    def __init__(self, spec: HttpSpec, name: str, http: HttpClient) -> None:
        """Raises `InputError` for a variable that is not set, or a body that cannot work."""
        owner = f"the system {name!r}"
        variables = _Variables(owner)
        url = variables.in_url(spec.url)
        if not is_http_url(url):
            raise InputError(f"The url of {owner}, {spec.url}, is not a full URL.", field="url")
        if spec.method == "GET" and not isinstance(spec.body, dict):
            raise InputError(
                f"The body of {owner} becomes the query of a GET, so it must be a mapping.",
                field="body",
            )
        headers = {key: variables.in_header(key, value) for key, value in spec.headers.items()}
        self._template = BodyTemplate(spec.body, spec.values, variables.read, owner)
        self._http = http
        self._endpoint = Endpoint(
            url,
            name=f"system {name!r}",
            limits=spec,
            method=spec.method,
            headers=headers,
            secrets=variables.to_mask(),
            key_hint=f"Check the key in {', '.join(variables.secrets)}."
            if variables.secrets
            else "If it needs a key, send one under `headers`, as ${NAME}.",
        )
        self._answer = ReplyPath(spec.answer_path, "answer_path")
        self._contexts = _optional_path(spec.contexts_path, "contexts_path")
        self._candidates = _optional_path(spec.candidates_path, "candidates_path")
        self._discarded = _optional_path(spec.discarded_path, "discarded_path")
        self._index_id = _optional_path(spec.index_id_path, "index_id_path")
        self._index_group_id = _optional_path(spec.index_group_id_path, "index_group_id_path")
        self._tool_calls = _optional_path(spec.tool_calls_path, "tool_calls_path")

    async def answer(self, case: Case) -> Answer:
        request = self._template.fill(case.question)
        is_get = self._endpoint.method == "GET"
        body, latency_ms = await self._http.send(
            self._endpoint,
            None if is_get else encode(request),
            query=_as_query(request) if is_get else None,
        )
        reply = self._decode(body)
        said = self._answer.find(reply)
        tool_calls = to_tool_calls(self._tool_calls.find_if_any(reply)) if self._tool_calls else []
        if said is None and not tool_calls:
            raise CallError(f"The answer in the reply is null: {excerpt(body)}")
        contexts = (to_contexts(self._contexts.find(reply)) or []) if self._contexts else None
        return Answer(
            text="" if said is None else to_text(said),
            contexts=contexts,
            discarded=to_discarded(
                contexts or [], _found(self._discarded, reply), _found(self._candidates, reply)
            ),
            route=to_route(_found(self._index_id, reply), _found(self._index_group_id, reply)),
            tool_calls=tool_calls,
            latency_ms=latency_ms,
        )

    def _decode(self, body: bytes) -> Any:
        # Plain text such as 1.10 happens to be JSON too, and must stay as it was written.
        is_whole = self._answer.is_whole_reply
        if is_whole and not body.lstrip().startswith((b"{", b"[", b'"')):
            return body.decode(errors="replace")
        try:
            return decode(body)
        except ValueError:
            if is_whole:
                return body.decode(errors="replace")
            raise CallError(
                f"The {self._endpoint.label} did not send JSON, but: {excerpt(body) or 'nothing'}. "
                'If that is the answer, set `answer_path: ""`.'
            ) from None


class _Variables:
    """Fills in `${NAME}`, and notes which of the values are keys."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self.secrets: dict[str, str] = {}
        self._in_queries: list[str] = []

    def read(self, name: str, *, is_secret: bool = False) -> str:
        value = read_variable(name, self._owner)
        # An address is worth showing, but for any part of its path that may be a key.
        for part in urlsplit(value).path.split("/") if is_http_url(value) else value.split():
            note_secret(part)
        # Masking every value in replies too would change answers that name, say, the tenant.
        if is_secret or names_a_secret(name):
            self.secrets[name] = value
        return value

    def to_mask(self) -> list[str]:
        """A variable may hold "Bearer KEY", of which a server would echo the key alone."""
        values = list(self.secrets.values())
        return [*values, *(value.split()[-1] for value in values), *self._in_queries]

    def in_header(self, header: str, value: str) -> str:
        is_secret = names_a_secret(header)
        return VARIABLE.sub(lambda found: self.read(found[1], is_secret=is_secret), value)

    def in_url(self, url: str) -> str:
        login_end = url.partition("?")[0].find("@")

        def value_at(name: str, position: int) -> str:
            before = url[:position]
            if position < login_end:
                return quote(self.read(name, is_secret=True), safe="")
            if "?" not in before:
                value = self.read(name)
                # A whole URL may be kept in a variable because its query holds a key.
                self._in_queries += [
                    text
                    for parameter, text in parse_qsl(value.partition("?")[2])
                    if not parameter.lower().endswith(_PLAIN_PARAMETERS)
                ]
                return value
            parameter = before.replace("?", "&").rpartition("&")[2].partition("=")[0]
            return quote(self.read(name, is_secret=names_a_secret(parameter)), safe="")

        return VARIABLE.sub(lambda found: value_at(found[1], found.start()), url)


def _optional_path(path: str | None, setting: str) -> ReplyPath | None:
    return None if path is None else ReplyPath(path, setting)


def _found(path: ReplyPath | None, reply: Any) -> Any:
    return None if path is None else path.find(reply)


def _as_query(fields: dict[str, Any]) -> list[tuple[str, str]]:
    return [
        (str(name), well_formed(value) if isinstance(value, str) else encode(value).decode())
        for name, value in fields.items()
    ]
