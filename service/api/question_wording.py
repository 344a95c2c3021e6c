"""A layout's open question in the API's own terms."""

from service.reading.questions import Question

_ANSWERS_SHOWN = 3


def worded(question: Question) -> str:
    answers = (f"?{option}={value}" for option, value in question.answers[:_ANSWERS_SHOWN])
    return question.sentence + f" Answer with {' or '.join(answers)}" * bool(question.answers)
