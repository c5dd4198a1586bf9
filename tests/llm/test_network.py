import pytest

from support.endpoint import Endpoint, Response
from support.network import private_certificate, proxy
from voirdire.errors import InputError

FORBIDDEN = Response(403, b"<html>Access denied</html>")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_refuses_is_named_and_its_password_is_not(judged, write, monkeypatch, scheme):
    write("judges/mini.yaml", f"kind: llm\nmodel: m\nbase_url: {scheme}://127.0.0.1:9/v1")
    variable = f"{scheme.upper()}_PROXY"
    with proxy(monkeypatch, variable, FORBIDDEN), pytest.raises(InputError) as refusal:
        judged()
    assert f"Check the proxy in {variable}, or add 127.0.0.1 to NO_PROXY" in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_no_proxy_goes_round_it(endpoint, judged, monkeypatch):
    with proxy(monkeypatch, "HTTP_PROXY", FORBIDDEN) as server:
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert (judged().outcomes, server.requests) == (["pass"], [])


def test_a_private_certificate_is_refused_with_the_setting_that_trusts_it(
    judged, write, tmp_path, monkeypatch
):
    context, certificate = private_certificate(tmp_path)
    with Endpoint(tls=context) as server:
        write("judges/mini.yaml", server.judge_yaml())
        with pytest.raises(InputError, match="SSL_CERT_FILE"):
            judged()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert judged().outcomes == ["pass"]
