"""What is known before a sheet is looked at: the task, the model, and the answers so far."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from service.concrete.catalogue import AGE, MASS_SUFFIX, OWN_NAME, SPEC_AGE
from service.concrete.specification import Specification
from service.core.errors import InputError
from service.core.variable import Variable
from service.grouting.case import GROUT_SIZES
from service.models.model import Model
from service.models.task import Task
from service.reading import roles
from service.reading.layout import IGNORE, LABEL, OPEN, STATED, Column, Layout
from service.reading.options import Purpose, ReadOptions
from service.reading.roles import READING
from service.reading.suggest import grammar, sieve_grammar
from service.reading.suggest.grammar import OWN
from service.reading.suggest.qualifiers import Meaning, own_unit, suits
from service.reading.suggest.vocabulary import vocabulary_of
from service.reading.suggest.wording import dissect, split_basis, without_asides
from service.reading.words import key_of, listed, snake_case, squash, words

REST = "*"  # in place of a heading: every column that is still open
_MULTIPLE = re.compile(r"\(([0-9]+\.?[0-9]*) ([^()]{1,20})\)")  # as in "admixture (1.08 kg/m3)"


class Brief:
    def __init__(
        self,
        task: Task,
        purpose: Purpose,
        options: ReadOptions,
        model: Model | None = None,
        supplied: Collection[str] = (),
        specification: Specification | None = None,
    ) -> None:
        """`supplied` are the fields that the caller will fill in."""
        self.task, self.purpose, self.options, self.model = task, purpose, options, model
        self.specification, self.vocabulary = specification, vocabulary_of(task)
        self.supplied = {*supplied, *(specification.limit_names() if specification else ())}
        self.supplied |= {SPEC_AGE.name} if specification and specification.age_days else set()
        self.given = Layout.parse(options.layout) if options.layout else None
        self.saved = [layout for layout in options.saved if layout.task == task.name]
        self.is_concrete = roles.is_concrete(task)
        self.answers = dict(map(_split, options.columns))
        self.rest = self.answers.pop(REST, "")
        if self.rest not in ("", LABEL, IGNORE):
            raise InputError(f"the rest of the columns can be given only as {REST}={LABEL}")
        inputs = model.card.inputs if model else ()
        self.inputs = {variable.name: variable for variable in inputs}
        self.own = {name: v for name, v in self.inputs.items() if name not in task.catalogue}
        self.factors = {text: self._factor_name(text) for text in options.factors}
        new = (name for name in self.factors.values() if name not in task.catalogue)
        self.own = {name: self.variable(name) for name in new} | self.own
        for target in self.answers.values():
            self.target(target)

    def variable(self, role: str) -> Variable:
        return roles.variable(self.task, role) or Variable(role, role, "label", levels=())

    def meaning(self, tiers: Sequence[str]) -> Meaning:
        """As the user has said, or else as it is declared."""
        answer = self.answer_to(" ".join(tiers), "") if self.answers else None
        return self.target(self.answers[answer]) if answer else self.declared(tiers)

    def says(self, text: str) -> set[str]:
        """The tags of a text all of whose words are declared; nothing for any other."""
        wording = dissect(text, self.vocabulary).without(self.vocabulary)
        phrases = [tags for _, tags in self.vocabulary.phrases([*wording.words, *wording.asides])]
        measured = {"unit"} if wording.units or wording.age_days else set()
        return measured.union(*phrases) if all(phrases) else set()

    def declared(self, tiers: Sequence[str]) -> Meaning:
        """What a heading says. An upper row that is only a caption gives no more than its unit."""
        whole = self._declared(" ".join(map(self._bracketed, tiers)))
        is_exact = len(tiers) > 1 and tiers[-1] in self.vocabulary.variables and "_" in tiers[-1]
        is_whole = whole.role not in (OPEN, LABEL) and OWN not in whole.tags and not is_exact
        if len(tiers) < 2 or is_whole:
            return whole
        lower, said = self.declared(tiers[1:]), self.says(tiers[0])
        variable = self.variable(lower.role)
        is_definite = variable.is_text or variable is AGE or variable.name in GROUT_SIZES
        is_changed = said & {LABEL, "other", "bulk"} and not is_definite
        if whole.role == LABEL and (is_changed or lower.role == OPEN):
            return whole
        upper = dissect(tiers[0], self.vocabulary).without(self.vocabulary)
        if lower.role == OPEN or (variable.role == "result" and not said):
            choices = (lower.role,) if lower.role else lower.choices
            age = lower.age_days or upper.age_days
            return replace(
                lower, role=OPEN, unit=lower.unit or upper.unit, age_days=age, choices=choices
            )
        if not lower.unit and not variable.is_text and suits(variable, upper.unit):
            lower = replace(lower, unit=upper.unit)
        is_aged = variable.role == "result" or variable is roles.TEST_DATE
        return replace(lower, age_days=lower.age_days or upper.age_days) if is_aged else lower

    def _bracketed(self, tier: str) -> str:
        is_unit = squash(tier) in self.vocabulary.units and not re.fullmatch("[A-F]", tier)
        return f"({tier.strip('()[]')})" if is_unit else tier

    def _declared(self, heading: str) -> Meaning:
        if (name := snake_case(heading)) in self.own:
            return Meaning(name, own_unit(self.variable(name)))
        found = grammar.meaning_of(heading, self.vocabulary)
        if self.is_concrete:
            return found
        of_sieves = sieve_grammar.meaning_of(heading, self.vocabulary)
        if of_sieves and of_sieves.sieve and found.role not in (OPEN, LABEL):
            # "Passing 0.6 mm" is a field in a table of soils, and one reading of a curve.
            return replace(of_sieves, choices=(found.role,))
        return of_sieves if of_sieves and found.role in (OPEN, LABEL) else found

    def target(self, text: str) -> Meaning:
        """An answer: a field's exact name or a declared heading, with any unit and age."""
        vocabulary = self.vocabulary
        if text.lower() in (LABEL, IGNORE):
            return Meaning(text.lower())
        if text == "passing_pct":
            return Meaning(READING.name, tags=frozenset({"passing", "percent"}))
        name, _, rest = text.partition(" ")
        is_ingredient = name.endswith(MASS_SUFFIX) and self.is_concrete and OWN_NAME.fullmatch(name)
        if multiple := _MULTIPLE.search(text):
            found = self.target(text.replace(multiple[0], f"({multiple[2]})"))
            return replace(found, unit=f"{multiple[1]} {found.unit}")
        if name in vocabulary.variables or name in self.own or is_ingredient:
            said = dissect(rest, vocabulary).without(vocabulary)
            proportion = split_basis(f"any {rest}")[1] if is_ingredient else ""
            if proportion or not (said.words or said.asides):
                return Meaning(
                    name, proportion or said.unit, said.age_days, date_format=said.date_format
                )
        found = self._declared(text)
        if found.role == OPEN:
            raise InputError(
                f'"{listed([text])}" is no field. Write HEADING=FIELD, where FIELD is label, '
                f"ignore, a factor, NAME{MASS_SUFFIX} or one of: "
                + listed(list(vocabulary.variables), 99)
            )
        return found

    def answer_to(self, heading: str, column_name: str) -> str | None:
        """The option that names this column: by its heading, with or without the unit, or place."""
        return _lookup(self.answers, heading) or _lookup(self.answers, column_name)

    def remembered(self, heading: str) -> Column | str | None:
        """What the site last said of this heading; or else what a model of 0.2.0 remembers."""
        for layout in self.saved:
            for column in layout.columns:
                if column.role not in (OPEN, STATED) and key_of(column.heading) == key_of(heading):
                    return column
        columns = self.model.card.columns if self.model else {}
        return columns[key] if (key := _lookup(columns, heading)) else None

    def _factor_name(self, text: str) -> str:
        heading = self.answers.get(_lookup(self.answers, text) or "", text)
        meaning, name = grammar.meaning_of(heading, self.vocabulary), snake_case(heading)
        known = self.task.catalogue.get(meaning.role)
        if meaning.is_weak or (known and meaning.unit and not suits(known, meaning.unit)):
            known = None
        # "Curing time" could be the age, but as a factor it is the hours of steam, say.
        is_age = known is AGE and "age" in words(heading)
        if known and (is_age or known.role in ("factor", "ingredient")):
            return known.name
        if name.endswith(MASS_SUFFIX) and "bulk" in self.vocabulary.tags_in(heading):
            raise InputError(
                f'"{listed([text])}" is in kg/m3, which marks an ingredient; to learn from it as a '
                "factor, take the unit out of its heading"
            )
        variable = self.task.variable(name) if name not in self.task.catalogue else None
        if name in self.task.catalogue and self.task.catalogue[name].role == "factor":
            return name
        if heading in (LABEL, IGNORE) or not variable or name in self.vocabulary.variables:
            raise InputError(f'"{listed([text])}" cannot be a factor of a {self.task.name} model')
        return name


def _lookup(answers: Collection[str], heading: str) -> str | None:
    for same, text in ((key_of, heading), (_loose, heading), (_loose, without_asides(heading))):
        for answer in answers:
            if same(answer) == same(text) != "":
                return answer
    return None


def _loose(text: str) -> str:
    """Punctuation does not count either, except that D85 is not d85."""
    return squash(text) + "D" * key_of(text).endswith("D")


def _split(text: str) -> tuple[str, str]:
    heading, _, target = (part.strip() for part in text.rpartition("="))
    if not heading or not target:
        raise InputError("write what a column is as HEADING=FIELD, or HEADING=label")
    return heading, target
