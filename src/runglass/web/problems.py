"""What a browser or a script is told when its request cannot be answered."""

import logging
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from litestar import Response
from litestar.exceptions import HTTPException
from litestar.response import Redirect

from runglass.errors import UserError, trace
from runglass.web.render import page
from runglass.web.site import AnyRequest, site_of

log = logging.getLogger(__name__)
# Litestar reports a wrong value under its argument's name, not the one in the address.
_SPELLED = {"form": "format", "number": "page", "start": "from", "end": "to"}


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, UserError):
        return 400, str(error)
    if isinstance(error, HTTPException):
        wrong = error.extra if isinstance(error.extra, list) else []
        causes = (f"{_SPELLED.get(e.get('key'), e.get('key'))}: {e['message']}." for e in wrong)
        return error.status_code, " ".join(causes) or error.detail
    log.error("A request failed: %s", trace(error))
    return 500, "This is a fault in runglass. The server's log says where it arose."


def answer(request: AnyRequest, error: Exception) -> Response[Any]:
    status, detail = _explain(error)
    response: Response[Any]
    if "text/html" not in request.headers.get("accept", ""):
        response = Response({"status_code": status, "detail": detail}, status_code=status)
    elif status == 401 and (sign_in := site_of(request).sign_in_path):
        wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return Redirect(f"{sign_in}?{urlencode({'next': wanted})}", status_code=303)
    else:
        response = page(request, None, "problem.html", status, code=HTTPStatus(status), detail=detail)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response
