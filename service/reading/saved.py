"""The layouts that a site keeps in its store, each under a name made from its headings."""

from hashlib import sha256

from service.core.errors import FieldError, InputError, ModelError
from service.models.documents import Documents
from service.models.store import Store
from service.reading.layout import Layout
from service.reading.words import key_of

_KIND = "layouts"
MOST_LAYOUTS = 200  # each is tried on every file; a site has a handful of forms


class UnknownLayoutError(InputError):
    """No saved layout has this name."""


def name_of(layout: Layout) -> str:
    """The same for every layout of these headings, so that saving again replaces the last."""
    headings = "\n".join(sorted(key_of(column.heading) for column in layout.columns))
    return f"{layout.task}-{sha256(headings.encode()).hexdigest()[:12]}"


def save(store: Store, layout: Layout) -> Layout:
    documents, name = Documents(store, _KIND), name_of(layout)
    if layout.task not in store.tasks or not layout.columns:
        raise InputError(f"a layout needs its columns, and a task: {' or '.join(store.tasks)}")
    if name not in (names := documents.names()) and len(names) >= MOST_LAYOUTS:
        raise InputError(f"a store keeps {MOST_LAYOUTS} layouts; delete some from its {_KIND}/")
    documents.put(name, layout.lasting().to_json())
    return layout.lasting()


def save_answers(store: Store, layout: Layout) -> None:
    """What training was told of the columns, for the next sheet; but none of the values it set."""
    earlier = (one for one in everything(store) if name_of(one) == name_of(layout))
    save(store, layout.model_copy(update={"fixed": next((one.fixed for one in earlier), ())}))


def load(store: Store, name: str) -> Layout:
    """By its name, or by the hash of any version."""
    if (content := Documents(store, _KIND).get(name)) is None:
        raise UnknownLayoutError("no saved layout has that name or hash")
    try:
        return Layout.parse(content)
    except FieldError as error:
        raise ModelError(f"{_KIND}/{name}.json in the store cannot be read: {error}") from None


def everything(store: Store) -> list[Layout]:
    """The latest to be saved comes first."""
    return [load(store, name) for name in Documents(store, _KIND).names()]
