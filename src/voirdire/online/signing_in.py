"""Let a browser show the token once, and then read the report."""

import hmac
import time
from urllib.parse import parse_qs

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from voirdire.online.settings import TOKEN_VARIABLE

PAGE_HEADERS = {"X-Frame-Options": "DENY", "Cache-Control": "no-store"}

_SECONDS_SIGNED_IN = 12 * 3_600
_MOST_FORM_BYTES = 10_000


class SignIn:
    """The cookie is a signed time of expiry. It holds no token, and opens nothing but the report."""

    def __init__(self, token: str) -> None:
        self._token = token.encode()

    def is_signed_in(self, request: HTTPConnection) -> bool:
        cookie = request.cookies.get(_cookie_name(request), "")
        expiry = cookie.partition(".")[0]
        is_ours = hmac.compare_digest(cookie.encode(), self._signed(expiry).encode())
        return is_ours and int(expiry) > time.time()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._answer(Request(scope, receive)))(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        if request.method != "POST":
            return _form("This report needs the token that the service was started with.")
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _MOST_FORM_BYTES:
                break
        given = parse_qs(body.decode("latin-1")).get("token", [""])[0]
        if not hmac.compare_digest(given.strip().encode(), self._token):
            return _form(f"That is not the token. Whoever runs the service has it in {TOKEN_VARIABLE}.")
        response = RedirectResponse(f"report?{request.url.query}".rstrip("?"), 303)
        response.set_cookie(
            _cookie_name(request),
            self._signed(str(int(time.time()) + _SECONDS_SIGNED_IN)),
            secure=request.headers.get("origin", "").startswith("https:"),
            httponly=True,
        )
        return response

    def _signed(self, expiry: str) -> str:
        return f"{expiry}.{hmac.new(self._token, f'report {expiry}'.encode(), 'sha256').hexdigest()}"


def _cookie_name(request: HTTPConnection) -> str:
    """Browsers share cookies among the ports of a host."""
    return f"voirdire_report_{(request.scope.get('server') or ('', 0))[1]}"


def _form(text: str) -> Response:
    from voirdire.reports.html import render_notice

    return HTMLResponse(render_notice("Sign in", text), 401, {**PAGE_HEADERS, "WWW-Authenticate": "Bearer"})
