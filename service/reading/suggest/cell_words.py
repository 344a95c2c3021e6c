"""Words in the cells that only the site can explain: outcomes, and remarks that void a result."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from service.concrete.catalogue import VOID
from service.core.labels import REMARKS
from service.grouting.catalogue import OUTCOME
from service.grouting.trials import outcome_of
from service.reading.layout import OPEN
from service.reading.questions import Answer, Question
from service.reading.suggest.draft import Draft
from service.reading.words import key_of, squash

_MOST_OUTCOMES = 8  # different words; more are free text, and each is its own row's error
_MOST_REMARKS = 20  # asked about at once


def ask_about_outcomes(draft: Draft) -> None:
    """Of a column in the site's own words. "Refusal" may mean no take, or a full one."""
    explained = {*map(key_of, draft.layout.terms)}
    for column in draft.of(OUTCOME.name) if draft.brief.purpose == "train" else ():
        texts = column.cells.texts()
        if len(texts) > _MOST_OUTCOMES or {"yes", "no"} <= {*map(outcome_of, texts)}:
            continue
        for text in (t for t in texts if not outcome_of(t) and key_of(t) not in explained):
            answers = [Answer("read", f"term={text}={word}") for word in ("yes", "no")]
            question = Question("outcome_unclear", column.heading.text, {"text": text}, answers)
            draft.questions.append(question)


def ask_about_voiding_remarks(draft: Draft) -> None:
    """Where no column says which specimens are void, a remark may; but "air void" does not."""
    may_say_so = any(VOID.name in one.meaning.choices for one in draft.of(OPEN))
    if not draft.brief.is_concrete or draft.has(VOID.name) or may_say_so:
        return
    for column in draft.of(REMARKS.name) if draft.of_kind("result") else ():
        for text in islice(_doubtful(column.cells.texts(), draft), _MOST_REMARKS):
            answers = [Answer("read", f"{key}={text}") for key in ("void", "valid")]
            question = Question("void_unclear", column.heading.text, {"text": text}, answers)
            draft.questions.append(question)


def _doubtful(remarks: Iterable[str], draft: Draft) -> Iterator[str]:
    explained, vocabulary = {*map(key_of, draft.layout.voided_by)}, draft.brief.vocabulary
    # To spare most remarks the work of being taken apart.
    voiding = (key for key, tags in vocabulary.tags.items() if "voiding" in tags)
    has_the_letters = re.compile("|".join(voiding)).search
    for text in remarks:
        is_doubtful = has_the_letters(squash(text)) and "voiding" in vocabulary.tags_in(text)
        if is_doubtful and key_of(text) not in explained:
            yield text
