"""The `spec` option of the routes for concrete."""

from collections.abc import Sequence

from fastapi import Request
from pydantic import Field

from service import specifications
from service.api.routing import NoOptions, QueryError
from service.api.state import state_of
from service.concrete.specification import Specification, SpecificationError
from service.core.errors import Problem


class SpecOption(NoOptions):
    spec: str = Field(
        "", description="A saved specification's name or hash, or a whole `Specification` as JSON."
    )

    def specification(self, request: Request) -> Specification | None:
        if not self.spec:
            return None
        if not self.spec.lstrip().startswith("{"):
            return specifications.load(state_of(request).models.store, self.spec)
        try:
            return specifications.sent(self.spec, "unsaved")
        except SpecificationError as error:
            raise QueryError(*under_spec(error.problems)) from None


def under_spec(problems: Sequence[Problem]) -> list[Problem]:
    return [problem._replace(loc=("spec", *problem.loc)) for problem in problems]
