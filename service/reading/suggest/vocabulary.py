"""What laboratories call things: the catalogues' headings, and the files in `names/`."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from service.core.units import FACTORS, split_name
from service.models.task import Task
from service.reading import roles
from service.reading.layout import LABEL
from service.reading.words import joined, squash, words

Strength = Literal["names", "weak", "with_unit"]

LONGEST_RUN = 10  # words in one name or unit
MARK = "mark"  # the tag of a number or a letter that tells like columns apart
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi")


class Covered(NamedTuple):
    tags: frozenset[str]
    marks: tuple[str, ...]


class Name(NamedTuple):
    role: str
    rank: int  # among the field's names, of which the earlier are the more definite
    strength: Strength


class Vocabulary:
    """Everything is held under its squashed text."""

    def __init__(self, task: Task) -> None:
        self.task, self.variables = task, roles.of_task(task)
        self.names: dict[str, list[Name]] = defaultdict(list)
        self.several: dict[str, list[str]] = {}
        self.tags: dict[str, set[str]] = defaultdict(set)
        self.units = {
            squash(unit): unit for units in FACTORS.values() for unit in units if squash(unit)
        }
        self._ranks: dict[str, int] = defaultdict(int)
        self._add("location", _languages()[0]["names"]["location"], "names")  # a borehole first
        for role, variable in self.variables.items():
            if variable not in roles.OF_A_SIEVE_SHEET:
                self._add(role, (split_name(role)[0], variable.label, *variable.headings), "names")
        for language in _languages():
            self._learn(language)

    def _learn(self, language: dict[str, Any]) -> None:
        for strength in ("names", "weak", "with_unit"):
            for role, names in language.get(strength, {}).items():
                if role in self.variables or role == LABEL:
                    self._add(role, names, strength)
                elif role == "soil_label" and not roles.is_concrete(self.task):
                    self._add(LABEL, names, strength)
        for name, meanings in language.get("several", {}).items():
            known = [role for role in meanings if role in self.variables or role == LABEL]
            if known and known != [LABEL]:
                self.several[squash(name)] = known
        for tag, texts in language.get("words", {}).items():
            for text in texts:
                self.tags[squash(text)].add(tag)
        for unit, spellings in language.get("units", {}).items():
            self.units |= dict.fromkeys(map(squash, (unit, *spellings)), unit)

    def _add(self, role: str, names: Iterable[str], strength: Strength) -> None:
        for key in map(squash, names):
            if not any((n.role, n.strength) == (role, strength) for n in self.names[key]):
                self._ranks[role] += 1
                self.names[key].append(Name(role, self._ranks[role], strength))

    def named(self, key: str) -> list[Name]:
        """A plural will do."""
        singular = key.removesuffix("s") if len(key) > 4 else key
        return self.names.get(key) or self.names.get(singular, [])

    def _declared(self, key: str) -> set[str]:
        """The tags of a phrase, and the roles that it names."""
        named = {name.role for name in self.named(key) if name.strength != "with_unit"}
        return named | self.tags.get(key, set())

    def phrases(
        self, parts: Sequence[str], among: Set[str] | None = None
    ) -> Iterator[tuple[str, set[str]]]:
        """The words, grouped into the longest declared phrases, each with its tags and roles.

        A word that is not declared has none. `among` are the only tags that count.
        """
        start = 0
        while start < len(parts):
            for end in range(min(len(parts), start + LONGEST_RUN), start, -1):
                is_word = end == start + 1
                key = parts[start] if is_word else joined(parts[start:end])
                tags = self._declared(key) | ({MARK} if is_word and is_mark(key) else set())
                tags = tags if among is None else tags & among
                if tags or is_word:
                    yield key, tags
                    start = end
                    break

    def cover(self, parts: Sequence[str], allowed: Set[str]) -> Covered | None:
        """The words' tags and their marks, if every one of the words has an allowed tag."""
        phrases = list(self.phrases(parts, allowed))
        if not all(tags for _, tags in phrases):
            return None
        marks = tuple(key for key, tags in phrases if MARK in tags)
        return Covered(frozenset().union(*(tags for _, tags in phrases)), marks)

    def tags_in(self, text: str) -> set[str]:
        """Of every run of its words, so that a longer phrase hides no shorter one."""
        return set().union(*(self.tags.get(run, ()) for _, _, run in runs(words(text))))


def is_mark(word: str) -> bool:
    """A Greek letter is none: it is a symbol, such as that of a cell pressure."""
    return word[0].isdigit() or (len(word) == 1 and word.isascii()) or word in _ROMAN


def runs(parts: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Every run of neighbouring words, from its start and longest first, joined."""
    for start in range(len(parts)):
        for end in range(min(len(parts), start + LONGEST_RUN), start, -1):
            yield start, end, joined(parts[start:end])


@cache
def vocabulary_of(task: Task) -> Vocabulary:
    return Vocabulary(task)


@cache
def _languages() -> list[dict[str, Any]]:
    """English first."""
    files = sorted(
        (Path(__file__).parent / "names").glob("*.toml"), key=lambda f: f.stem != "english"
    )
    return [tomllib.loads(file.read_text(encoding="utf-8")) for file in files]
