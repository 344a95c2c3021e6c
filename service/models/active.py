"""The models that a running service answers from, kept in step with the store."""

import logging
from dataclasses import replace
from functools import lru_cache

from service.core.errors import GroutwallError, ModelError
from service.models.card import Card
from service.models.judgement import Judgement, Standing, judge, standing
from service.models.model import Model, Provenance
from service.models.store import Store

log = logging.getLogger("groutwall")

_KEPT_LOADED = 8  # of the inactive models that callers have asked for
_KEPT_JUDGEMENTS = 4096  # each is a few sentences


class ActiveModels:
    """A swap replaces one reference, so each answer comes wholly from the model that it names."""

    def __init__(self, store: Store) -> None:
        """Raises `ModelError` unless every task's active model passes verification."""
        self.store = store
        self.current = {task: store.active(task) for task in store.tasks}
        self.faults: dict[str, str] = {}
        self._load = lru_cache(_KEPT_LOADED)(store.load)
        self._judgements: dict[tuple[str, str], Judgement] = {}
        self._standings: dict[str, Standing] = {}
        self.store_notes = store.notes()

    def get(self, task: str, model_id: str = "") -> Model:
        model = self.current[task]
        return model if model_id in ("", model.id) else self._load(model_id, task)

    def card(self, model_id: str) -> tuple[Provenance, Card]:
        """A model that is being served keeps its card, whatever has become of its files."""
        for model in self.current.values():
            if model.id == model_id:
                return model.provenance, model.card
        return self.store.card(model_id)

    def judgement(self, task: str, model_id: str) -> Judgement:
        """Against the model that is being served. Models never change, so a pair is judged once."""
        active = self.current[task]
        if found := self._judgements.get((model_id, active.id)):
            return found
        try:
            model = active if model_id == active.id else self.store.load(model_id, task)
        except GroutwallError as error:  # not kept, since the files may be restored
            return Judgement(active.id, [{"code": "unusable", "message": str(error)}])
        if len(self._judgements) >= _KEPT_JUDGEMENTS:
            self._judgements.clear()
        self._judgements[model_id, active.id] = found = judge(model, active)
        return found

    def standing(self, task: str, model_id: str) -> Standing:
        if model_id not in self._standings:
            try:
                self._standings[model_id] = standing(self.get(task, model_id))
            except GroutwallError as error:
                return Standing(code="poor", doubts=[{"code": "unusable", "message": str(error)}])
        return self._standings[model_id]

    def refresh(self) -> None:
        """Follow the store. On any fault, keep the last good model and record the fault."""
        faults = {}
        if (notes := self.store.notes()) != self.store_notes:  # the folder has come or gone
            self.store_notes = notes
            self._load.cache_clear()
            for task, model in self.current.items():
                if model.card.basis == "starter":
                    self.current[task] = replace(model, notes=[*notes, *model.card.notes])
        for task in self.store.tasks:
            try:
                self._follow(task)
            except (GroutwallError, OSError) as error:
                faults[task] = str(error)
                if self.faults.get(task) != faults[task]:
                    log.error("%s; still serving %s", error, self.current[task].id)
        self.faults = faults

    def _follow(self, task: str) -> None:
        serving = self.current[task]
        if serving.card.basis != "starter" and self.store.pointer(task) is None:
            raise ModelError(f"the store no longer names an active {task} model")
        if self.store.active_id(task) == serving.id:
            self.store.check_files(serving.id)  # damage would stop the next start: say so now
        else:
            self.current[task] = self.store.active(task)
            log.info("now serving %s", self.current[task].id)
