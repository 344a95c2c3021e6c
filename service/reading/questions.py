"""What a layout leaves open. A question is a code with fields, and ranked answers.

Its sentence names no option. The command, the API and the page each add how to answer it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from service.core.errors import InputError

_MOST_SHOWN, _LONGEST_FIELD = 60, 300

# fmt: off
SENTENCES = {
    # of a column
    "unknown_heading": 'What does column "{heading}" hold? Its heading is not a declared name.',
    "several_meanings": 'What does column "{heading}" hold? That name has several meanings.',
    "rival_columns": 'Columns "{other}" and "{heading}" both seem to hold {role}. Which does?',
    "unit_missing": 'In what unit is column "{heading}"? The sheet does not show it.',
    "unit_unknown": 'In what unit is column "{heading}"? Its own cannot be converted to {unit}.',
    "unit_contradicted": 'Column "{heading}" was given as {unit}, but the sheet says {stated}.',
    "basis_unclear": 'Of what mass is column "{heading}" a proportion?',
    "age_missing": 'At what age was column "{heading}" measured?',
    "age_or_specimen": 'Is the number in "{heading}" an age, or the number of a specimen?',
    "spec_ages_differ": 'The limit in "{heading}" is for another age than the other limits.',
    "correction_unclear": 'Is "{heading}" still to be applied to the strengths beside it?',
    "date_order": 'Do the dates in "{heading}" give the day first, or the month?',
    "year_missing": 'In what year are the dates in "{heading}"?',
    "size_missing": 'Column "{heading}" holds failure loads. What size are the specimens?',
    "volume_missing": 'Column "{heading}" is the weight in a load. How many m3 is a load?',
    "concentration_missing": 'Column "{heading}" is slurry. What share of it is bentonite?',
    "outcome_unclear": 'Does "{text}" in column "{heading}" mean that the grout went in?',
    "void_unclear": 'Does the remark "{text}" in column "{heading}" make its result void?',
    "percent_format": 'Column "{heading}" may be formatted as percentages, which this kind of '
                      "workbook does not show. Save it as XLSX.",
    # of the sheet
    "column_missing": "Which column holds {role}? None was found{hint}.",
    "no_header": "Where is the header? No row names the columns.",
    "second_header": "Where does the table end? There is a second, different header in {place}.",
    "records_above": "Where does the table begin? There are figures in {place}, before the header.",
    "tables_side_by_side": "Which table is to be read? The sheet has several, side by side.",
    "tabs_differ": "Which tab is to be read? {tabs} hold tables that are laid out differently.",
    "tabs_repeat": "Which tab is to be read? {tabs} hold the same rows.",
    "title_changed": 'What is {role} now? It was taken from "{text}", which the title no longer '
                     "says.",
    "decimal_mark": 'Is the decimal mark "{stated}", as the layout says? The numbers show another.',
    "stray_quote": "Line {line} opens a quotation that takes in the rows below it. Is that mark "
                   "only text, such as a ditto mark?",
    "sieve_unit": "In what unit are the sieve sizes? The sheet does not show it.",
    "readings_unclear": "Are the readings what passed each sieve or what it retained, and in what "
                        "unit? The sheet does not show it.",
}
# fmt: on


class Answer(NamedTuple):
    """An option, and its value. Where the value ends in =, the user must complete it."""

    option: Literal["column", "set", "sheet", "read"]
    value: str


@dataclass(frozen=True)
class Question:
    code: str
    heading: str | None = None  # of the column that it is about
    fields: Mapping[str, object] = field(default_factory=dict)
    answers: Sequence[Answer] = ()  # the likeliest first

    @property
    def sentence(self) -> str:
        values = {"heading": self.heading, **self.fields}
        shown = {name: " ".join(str(v).split())[:_LONGEST_FIELD] for name, v in values.items()}
        return SENTENCES[self.code].format(**shown)


class QuestionsError(InputError):
    """The file cannot be used until these are answered."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = questions[:_MOST_SHOWN]
        super().__init__("\n".join(question.sentence for question in self.questions))
