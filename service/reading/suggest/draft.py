"""A layout on its way to being suggested, for the tabs that share one header."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal

import numpy as np

from service.core.arrays import Mask, Texts
from service.core.variable import Variable
from service.reading.apply import numbers, rows
from service.reading.apply.frame import Block, Heading
from service.reading.apply.records import Records, apply
from service.reading.layout import LABEL, OPEN, UNREAD, Column, Fixed, Layout
from service.reading.questions import Answer, Question
from service.reading.suggest.brief import Brief
from service.reading.suggest.qualifiers import Meaning
from service.reading.table import Cells

_SAMPLE = 200  # different cells, by which a column's kind is judged


@dataclass(eq=False)
class Proposal:
    """One column, and what it is taken to be so far."""

    heading: Heading
    cells: Cells  # of the rows that are records
    meaning: Meaning
    own: Meaning  # by its heading alone
    origin: Literal["name", "option", "saved"] = "name"
    column: Column | None = None  # as a layout has it
    has_certain_basis: bool = False  # of a ratio: as w/c has, beside w/b
    details: dict[str, Any] = field(default_factory=dict)  # further fields of its `Column`

    @property
    def role(self) -> str:
        return self.meaning.role

    @property
    def is_stated(self) -> bool:
        """The user's word on a role is not questioned."""
        return self.origin != "name"

    def become(self, role: str, **changes: Any) -> None:
        fresh = Meaning(role) if role == LABEL else replace(self.meaning, role=role, is_weak=False)
        self.meaning = replace(fresh, **changes)

    def numeric_share(self) -> float:
        """Of its different values, those that begin with a number."""
        filled = list(islice((c for c in self.cells.different if not numbers.is_blank(c)), _SAMPLE))
        found = [cell for cell in filled if numbers.split(cell) or str(cell).startswith("#")]
        return len(found) / len(filled) if filled else 0

    def to_column(self) -> Column:
        meaning, base = self.meaning, dict(self.column or {})
        if meaning.role in UNREAD:
            meaning = Meaning(meaning.role)
        own = {
            "heading": self.heading.text,
            "role": meaning.role,
            "unit": meaning.unit,
            "age_days": meaning.age_days,
            "specimen": " ".join(meaning.marks),
            "shape": meaning.shape,
            "statistic": meaning.statistic,
            "sieve": meaning.sieve,
            "date_format": meaning.date_format,
        }
        return Column.model_validate(base | own | self.details)


@dataclass
class Draft:
    brief: Brief
    blocks: Sequence[Block]
    layout: Layout  # all but its columns
    proposals: list[Proposal] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    def of(self, *roles: str) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.role in roles]

    def unstated(self, *roles: str) -> list[Proposal]:
        return [proposal for proposal in self.of(*roles) if not proposal.is_stated]

    def of_kind(self, *kinds: str) -> list[Proposal]:
        """By what sort of field they hold, such as "ingredient" or "result"."""
        read = (proposal for proposal in self.proposals if proposal.role not in UNREAD)
        return [proposal for proposal in read if self.variable(proposal).role in kinds]

    def has(self, *roles: str) -> bool:
        """As a column, or as a fixed value."""
        return bool(self.of(*roles)) or any(one.role in roles for one in self.layout.fixed)

    def variable(self, proposal: Proposal) -> Variable:
        return self.brief.variable(proposal.role)

    def title(self) -> list[str]:
        return [text for block in self.blocks[:20] for line in block.title() for text in line]

    def state(self, **changes: Any) -> None:
        self.layout = self.layout.model_copy(update=changes)

    def fix(self, fixed: Fixed) -> None:
        others = (one for one in self.layout.fixed if one.role != fixed.role)
        self.state(fixed=(*others, fixed))

    def add_terms(self, terms: dict[str, str]) -> None:
        self.state(terms=terms | self.layout.terms)

    def ask(
        self, code: str, proposal: Proposal, targets: Iterable[str], *more: Answer, **fields: object
    ) -> None:
        """`targets` are what the user might say that it is. A column is asked about once."""
        heading = proposal.heading.text
        if all(question.heading != heading for question in self.questions):
            answers = [Answer("column", f"{heading}={target}") for target in dict.fromkeys(targets)]
            self.questions.append(Question(code, heading, fields, (*answers, *more)))

    def ask_of_sheet(self, code: str, answers: Iterable[str], **fields: object) -> None:
        """`answers` are values of the option `read`."""
        self.questions.append(Question(code, None, fields, [Answer("read", a) for a in answers]))

    def reasons(self, block: Block) -> Texts:
        """Why each row is left out, by the rules so far."""
        by_place = {proposal.heading.at: proposal.role for proposal in self.proposals}
        results = {proposal.heading.at for proposal in self.of_kind("result")}
        return rows.reasons(block, self.layout, by_place, results)

    def are_records(self, block: Block) -> Mask:
        return np.asarray(self.reasons(block) == rows.RECORD)

    def take_cells(self, kept: Sequence[Mask]) -> None:
        """Give each proposal the cells of these rows of each block."""
        pairs = list(zip(self.blocks, kept, strict=True))
        for proposal in self.proposals:
            codes = [block.body[:, proposal.heading.at][own] for block, own in pairs]
            proposal.cells = Cells(np.concatenate(codes), self.blocks[0].frame.page.values)

    def leave_open(self, proposal: Proposal, *choices: str) -> None:
        """For a declared name that this sheet does not settle."""
        proposal.meaning = replace(proposal.meaning, role=OPEN, choices=choices, is_declared=True)

    def to_layout(self) -> Layout:
        columns = tuple(proposal.to_column() for proposal in self.proposals)
        return self.layout.model_copy(update={"columns": columns})

    def records(self) -> Records:
        """As the layout so far would read them."""
        return apply(self.blocks, self.to_layout(), self.brief.task)
