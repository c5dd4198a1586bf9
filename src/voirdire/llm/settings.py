"""Which model to call, where, and with what."""

import os
from typing import Annotated, Any
from urllib.parse import quote, urlsplit

from pydantic import Field, JsonValue, field_validator

from voirdire.errors import InputError
from voirdire.workspace.definitions import Definition

OPENAI_URL = "https://api.openai.com/v1"

_SET_BY_VOIRDIRE = ("model", "messages", "response_format", "stream", "tools", "n")

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Prices(Definition):
    """US dollars per million tokens."""

    input: Dollars
    """For the prompt."""
    output: Dollars
    """For the reply, reasoning included."""
    cached_input: Dollars | None = None
    """For the part of a prompt that the provider had cached. By default the same as `input`."""
    cache_write: Dollars | None = Field(default=None, exclude_if=lambda price: price is None)
    """For the part of a prompt that the provider writes to its cache. By default the same as `input`."""


class ModelSettings(Definition):
    """A model behind an OpenAI-compatible endpoint."""

    model: str = Field(min_length=1)
    """The model's name on its server. On Azure, the deployment's. `$NAME` takes judges/models/NAME.yaml."""
    revision: str | None = None
    """Any text, never sent. Change it when the model behind the name does, so old replies go unused."""
    base_url: str | None = None
    """Such as http://127.0.0.1:8000/v1. By default $OPENAI_BASE_URL, or else OpenAI."""
    api_key_env: str | None = None
    """The environment variable that holds the key. Without it, another `base_url` gets no key."""
    api_version: str | None = None
    """For Azure's dated API, such as '2024-10-21'."""
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    """Sent with each request, such as temperature or max_completion_tokens. null leaves one out."""
    prices: Prices | None = None
    """By default those that the genai-prices package lists, if it knows the model."""
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Seconds to wait for one reply. By default it follows how long replies have taken."""

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is not None and (problem := _url_problem(url)):
            raise ValueError(problem)
        return url

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():
            raise ValueError("give the name of an environment variable, such as MY_KEY, never the key")
        return name

    @field_validator("api_version", "revision", mode="before")
    @classmethod
    def _as_text(cls, version: object) -> object:
        return version if version is None else str(version)

    @field_validator("parameters")
    @classmethod
    def _not_reserved(cls, parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in _SET_BY_VOIRDIRE:
            if name in parameters:
                raise ValueError(f"'{name}' cannot be set here")
        return parameters

    def describe(self) -> dict[str, Any]:
        """The parts of a fingerprint. The address is not one, so a certificate holds on every machine."""
        model = [self.model, self.revision] if self.revision else self.model
        return {"model": model, "parameters": self.sent_parameters()}

    def sent_parameters(self) -> dict[str, JsonValue]:
        return {name: value for name, value in sorted(self.parameters.items()) if value is not None}

    def address(self) -> str:
        """The URL to which /chat/completions is added."""
        url = self.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        if problem := _url_problem(url):
            raise InputError(f"OPENAI_BASE_URL cannot be used: {problem}.")
        url = url.rstrip("/").removesuffix("/chat/completions")
        if self.api_version and not urlsplit(url).path:
            return f"{url}/openai/deployments/{quote(self.model, safe='')}"
        return url

    def is_default_provider(self) -> bool:
        """Whether the OPENAI_* variables are meant for this address."""
        return self.base_url is None or urlsplit(self.base_url)[:2] == urlsplit(OPENAI_URL)[:2]

    def key_variable(self) -> str | None:
        return self.api_key_env or ("OPENAI_API_KEY" if self.is_default_provider() else None)

    def api_key(self) -> str | None:
        """None for a server that is not known to need one."""
        variable = self.key_variable()
        key = os.environ.get(variable, "").strip() if variable else ""
        if not key and (self.api_key_env or self.address() == OPENAI_URL):
            raise InputError(
                f"the model '{self.model}' needs a key, and {variable} is not set.",
                f"Run: export {variable}=...   Or set base_url to a local server, which needs none.",
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds characters that no key has.", "Copy the key again.")
        return key or None


def _url_problem(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        return "write it in full, such as http://127.0.0.1:8000/v1"
    if "@" in parts.netloc or parts.query:
        return "leave out any password or ?query, and use api_key_env or api_version"
    return None
