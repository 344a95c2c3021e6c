"""The HTTP status and shape of each expected failure."""

from collections.abc import Sequence
from typing import Any, NotRequired

from fastapi import HTTPException, Request, Response
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from service.api.messages import reply
from service.api.question_wording import worded
from service.api.routing import QueryError
from service.core.errors import (
    FieldError,
    InputError,
    Problem,
    TooLargeError,
    UnknownModelError,
)
from service.reading.inspection import OpenQuestion, as_json
from service.reading.questions import Question, QuestionsError


class Fault(TypedDict):
    loc: list[str | int]
    msg: str
    type: str
    question: NotRequired[OpenQuestion]  # where a file's layout leaves something open


class Invalid(TypedDict):
    """What to change. The values that were sent are never repeated."""

    detail: list[Fault]


class Refusal(TypedDict):
    detail: str


_REFERENCE = "#/components/schemas/{model}"
_MEANINGS = {
    401: "The API key is missing or wrong",
    403: "The admin key is needed, or the Host or Origin is foreign",
    404: "Nothing stored has that id",
    408: "The body took too long to arrive",
    409: "A model is damaged or no longer active, the store cannot be written, or a job is running",
    413: "The input is past a stated limit",
    415: "The body is of a type that this route does not read",
    422: "The input is invalid",
    501: "This service cannot train; `detail` says how to change that",
    503: "Too much heavy work is running; see Retry-After",
}


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """By reference to `schemas`: as models, FastAPI would build each again for every route."""

    def content(shape: type) -> dict[str, Any]:
        return {"application/json": {"schema": {"$ref": _REFERENCE.format(model=shape.__name__)}}}

    return {
        status: {
            "description": _MEANINGS[status],
            "content": content(Invalid if status == 422 else Refusal),
        }
        for status in statuses
    }


def schemas() -> dict[str, Any]:
    return TypeAdapter(Invalid | Refusal).json_schema(ref_template=_REFERENCE)["$defs"]


BY_ID = documented(404, 409, 422)
LIGHT = BY_ID | documented(413, 415)
HEAVY = LIGHT | documented(408, 503)


def faults(problems: Sequence[Problem], *within: str | int) -> list[Fault]:
    return [{"loc": [*within, *p.loc], "msg": p.msg, "type": p.type} for p in problems]


def _asked(question: Question) -> Fault:
    loc: list[str | int] = ["body", *filter(None, [question.heading])]
    return {
        "loc": loc,
        "msg": worded(question),
        "type": question.code,
        "question": as_json(question),
    }


async def explain(request: Request, error: Exception) -> Response:
    """The reply to any `GroutwallError` or `HTTPException`."""
    match error:
        case HTTPException():
            return reply({"detail": error.detail}, error.status_code, error.headers)
        case FieldError():
            place = "query" if isinstance(error, QueryError) else "body"
            return reply({"detail": faults(error.problems, place)}, 422)
        case QuestionsError():
            return reply({"detail": list(map(_asked, error.questions))}, 422)
        case TooLargeError():
            return reply({"detail": str(error)}, 413)
        case InputError():
            return reply({"detail": faults([Problem((), str(error), "unusable")], "body")}, 422)
    return reply({"detail": str(error)}, 404 if isinstance(error, UnknownModelError) else 409)
