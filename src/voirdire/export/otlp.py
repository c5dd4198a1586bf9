"""An OTLP/HTTP logs endpoint, set up by OpenTelemetry's own environment variables."""

import os
from urllib.parse import unquote

from voirdire.export.server import Server

_HEADERS = "OTEL_EXPORTER_OTLP_HEADERS"


class LogsEndpoint(Server):
    def __init__(self, url: str) -> None:
        pairs = (pair.partition("=") for pair in os.environ.get(_HEADERS, "").split(","))
        headers = {name.strip(): unquote(value.strip()) for name, _, value in pairs if name.strip()}
        super().__init__(url, headers, keys=_HEADERS, certificate="OTEL_EXPORTER_OTLP_CERTIFICATE")

    def send(self, body: bytes) -> None:
        url = self.url if self.url.path.strip("/") else self.url._replace(path="/v1/logs")
        self.request("POST", url.geturl(), content=body, headers={"Content-Type": "application/x-protobuf"})
