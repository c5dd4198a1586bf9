"""Say why a server cannot be reached, where a proxy or a certificate is to blame."""

import ssl
from collections.abc import Iterator
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


def proxy_variable(url: str) -> str | None:
    """The environment variable whose proxy a request to `url` goes through. Its value may hold a password."""
    parts, proxies = urlsplit(url), getproxies()
    scheme = next((scheme for scheme in (parts.scheme, "all") if scheme in proxies), None)
    return None if scheme is None or proxy_bypass(parts.netloc) else f"{scheme.upper()}_PROXY"


def proxy_remedy(url: str) -> str | None:
    if variable := proxy_variable(url):
        return f"Check the proxy in {variable}, or add {urlsplit(url).hostname} to NO_PROXY."
    return None


def certificate_remedy(error: BaseException, variable: str = "SSL_CERT_FILE") -> str | None:
    """What to do, if `error` came from a certificate that is not trusted."""
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes(error)):
        return f"If your organisation signs its own certificates, set {variable} to its CA file."
    return None


def causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
