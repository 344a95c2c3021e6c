"""A layout's open questions, each with the options that would answer it."""

from collections.abc import Sequence

from service.commands.terminal import say
from service.reading.questions import Answer, Question

_ANSWERS_SHOWN = 5


def tell_questions(questions: Sequence[Question]) -> None:
    for question in questions:
        say(question.sentence)
        if question.answers:
            say("  " + "  or  ".join(map(_as_option, question.answers[:_ANSWERS_SHOWN])))
    if sum("has_numbers" in question.fields for question in questions) > 1:
        say('To carry along every column that is still open, add --column "*=label".')
    if questions:
        say("To answer once for every sheet with these headings: groutwall layout FILE ... --save")


def _as_option(answer: Answer) -> str:
    value = answer.value + "VALUE" * answer.value.endswith("=")
    return f'--{answer.option} "{value}"' if '"' not in value else f"--{answer.option} '{value}'"
