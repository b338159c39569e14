"""The whole server as one ASGI application."""

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route

from runlore.memory.service import Service
from runlore.model.errors import RunloreError, Unavailable
from runlore.server.console import console
from runlore.server.http import gate
from runlore.server.http.api import Api
from runlore.server.http.bounds import BoundedBody
from runlore.server.http.errors import refused
from runlore.server.http.middleware import Observed
from runlore.server.http.openapi import description
from runlore.server.http.reference import reference_page
from runlore.server.mcp import http_endpoint
from runlore.server.metrics import Metrics
from runlore.store import keys


def create_app(service: Service) -> Starlette:
    metrics, mcp = Metrics(service), http_endpoint(service)

    async def alive(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    def ready(request: Request) -> Response:
        with service.store.connect() as connection:
            keys.any_exists(connection)
        if service.embedder.state == "loading":
            raise Unavailable("The embedding model is still loading.", code="loading")
        state = service.embedder.state
        status = "ok" if state == "ready" and not service.backbone.problem else "degraded"
        return JSONResponse({"status": status, "embedder": state})

    def scrape(request: Request) -> Response:
        caller = gate.admit(service, gate.bearer(request.headers.get("authorization")))
        return Response(metrics.render(caller), media_type=CONTENT_TYPE_LATEST)

    return Starlette(
        routes=[
            *Api(service).routes(),
            Route("/healthz", alive),
            Route("/readyz", ready),
            Route("/metrics", scrape),
            Route("/openapi.json", lambda _: JSONResponse(description())),
            Route("/docs", lambda _: HTMLResponse(reference_page())),
            Route("/", lambda _: RedirectResponse("console/")),
            Route("/console", lambda _: RedirectResponse("console/")),
            Route("/mcp", mcp.app),
            Mount("/console", console(service)),
        ],
        middleware=[Middleware(Observed, metrics), Middleware(BoundedBody)],
        exception_handlers={RunloreError: refused, HTTPException: refused},
        lifespan=lambda _: mcp.lifespan(),
    )
