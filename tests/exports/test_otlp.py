import pytest

from support.endpoint import Endpoint, Response
from support.network import private_certificate, proxy
from voirdire.exports.otlp import LogsEndpoint
from voirdire.exports.server import DeliveryError


@pytest.mark.slow
def test_an_export_goes_through_the_proxy(monkeypatch):
    with proxy(monkeypatch, "HTTPS_PROXY", Response(403, b"")) as server:
        with pytest.raises(DeliveryError, match="HTTPS_PROXY"):
            LogsEndpoint("https://127.0.0.1:9").send([])
        assert [(request.method, request.path) for request in server.requests] == [("CONNECT", "127.0.0.1:9")]


def test_an_export_trusts_the_certificate_that_opentelemetrys_variable_names(tmp_path, monkeypatch):
    context, certificate = private_certificate(tmp_path)
    with Endpoint(lambda request: Response(200, b""), tls=context) as collector:
        with pytest.raises(DeliveryError, match="OTEL_EXPORTER_OTLP_CERTIFICATE"):
            LogsEndpoint(collector.url).send([])
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", str(certificate))
        LogsEndpoint(collector.url).send([])
        assert len(collector.requests) == 1
