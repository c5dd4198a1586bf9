"""A proxy and a private certificate, both on loopback."""

import shutil
import ssl
import subprocess
from contextlib import contextmanager

import pytest

from support.endpoint import Endpoint


@contextmanager
def proxy(monkeypatch, variable, answer):
    """A proxy, named in `variable`, that gives `answer` to every request and passes none on."""
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with Endpoint(lambda request: answer) as server:
        monkeypatch.setenv(variable, server.url.removesuffix("/v1").replace("//", "//me:hunter2@"))
        yield server


def private_certificate(folder):
    """A server's TLS context for 127.0.0.1, and the file with which a client would trust it."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names, "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate
