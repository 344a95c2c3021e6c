"""One prediction: what the two single-row routes share."""

import asyncio
from collections.abc import Awaitable, Hashable, Sequence
from typing import Any

from fastapi import Request, Response

from service.api.messages import reply
from service.api.metrics import Metrics
from service.api.microbatch import Work
from service.api.proxy import published_at, url_prefix
from service.api.routing import ModelOptions, Options
from service.api.state import state_of
from service.core.errors import FieldError
from service.core.rows import Rows
from service.core.schema import Schema
from service.models.model import Model


def model_for(request: Request, task: str, options: ModelOptions) -> Model:
    """The model that answers this whole request, whatever is swapped meanwhile."""
    model = state_of(request).models.get(task, options.model)
    request.scope["groutwall.model"] = model.id
    prefix = url_prefix(request.scope)
    return published_at(model, prefix) if prefix else model


def in_microbatch(
    request: Request, work: Work, body: Schema, *settings: Hashable
) -> Awaitable[Any]:
    return state_of(request).microbatches.answer(request.scope.get("client"), work, body, *settings)


def or_errors(results: list[Any], rows: Rows) -> list[Any]:
    for row, problems in rows.problems.items():
        results[row] = FieldError(*problems)
    return results


async def answer_one(request: Request, task: str, body: Schema, options: Options) -> Response:
    return reply(await result_of(request, model_for(request, task, options), body, options))


async def result_of(request: Request, model: Model, body: Schema, options: Options) -> Any:
    metrics = state_of(request).metrics
    result = await in_microbatch(request, _answer, body, model, options.extrapolate, metrics)
    result["model"] = model.provenance
    return result


def _answer(bodies: Sequence[Any], model: Model, extrapolate: bool, metrics: Metrics) -> list[Any]:
    rows = model.task.collect(bodies)
    answers = model.predict(rows, extrapolate)
    asyncio.get_running_loop().call_soon(metrics.count_answers, model, answers)  # after the reply
    return or_errors(model.results(rows, answers, [body.reference for body in bodies]), rows)
