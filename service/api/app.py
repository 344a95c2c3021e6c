"""The app factory."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.middleware.cors import CORSMiddleware

from service import __version__, settings
from service.api import errors, openapi
from service.api.access import Access, CheckAccess
from service.api.middleware import Observe, RefuseCompressed, Shortcut
from service.api.routes import (
    design,
    files,
    formulas,
    groutability,
    layouts,
    models,
    operations,
    pages,
    review,
    specs,
    strength,
    tables,
    training,
    variables,
)
from service.api.state import State
from service.core.errors import GroutwallError
from service.models.active import ActiveModels
from service.tasks import open_store

# Routes are matched in this order: predictions first, and /models/jobs before /models/{id}.
_SUBJECTS = (
    strength, groutability, formulas, files, design, review, specs, tables, layouts, training,
    models, variables, operations, pages,
)  # fmt: skip
_POLL_SECONDS = 1.0
_DESCRIPTION = """Will this cement grout permeate this soil, and how strong will this plastic
concrete be? Every answer names its model. A `starter` model rests on no measured rows: train on
the site's own tests before relying on it."""


class Groutwall(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if not self.openapi_schema:
            self.openapi_schema = openapi.completed(super().openapi())
        return self.openapi_schema


def create_app(
    models_folder: Path | str | None = None,
    api_key: str | None = None,
    log: Callable[[dict[str, Any]], None] | None = None,
    *,
    admin_key: str | None = None,
    origins: Sequence[str] | None = None,
    host: str = "127.0.0.1",
) -> FastAPI:
    """Settings that are left out come from the environment.

    `log` takes an entry for each request, and `host` is where the server listens. Raises
    `ModelError` if an active model fails verification.
    """
    origins = settings.origins() if origins is None else origins
    access = Access(api_key or settings.api_key(), admin_key or settings.admin_key(), origins, host)
    state = State(ActiveModels(open_store(models_folder)), access)

    async def follow_store() -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                await asyncio.to_thread(state.follow_store)
            except Exception:  # or no model would ever be swapped again, and nothing would say so
                logging.getLogger("groutwall").exception("could not follow the model store")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        follower = asyncio.create_task(follow_store())
        yield
        follower.cancel()
        # One of several workers is now ended by its signal, which runs no exit handlers.
        for handler in logging.getLogger().handlers:
            handler.flush()

    app = Groutwall(
        title="groutwall",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        exception_handlers={GroutwallError: errors.explain},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    vars(app.state)["groutwall"] = state  # which is then read without a call to `__getattr__`
    # One flat table: `include_router` would match every request twice.
    app.router.routes[:0] = [route for subject in _SUBJECTS for route in subject.router.routes]
    for route in app.routes:
        if isinstance(route, APIRoute):
            route.operation_id = route.name  # which a generated client calls its method
    # The last one added is the first to see a request.
    app.add_middleware(Shortcut, routes=app.routes)
    app.add_middleware(RefuseCompressed)
    app.add_middleware(CheckAccess, access=access)
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST", "PUT", "DELETE"],
            allow_headers=["*"],
            expose_headers=["*"],
        )
    app.add_middleware(Observe, metrics=state.metrics, log=log)
    return app
