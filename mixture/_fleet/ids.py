"""The ids of series, and slips in their spelling."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TypeVar

import numpy as np

from mixture._base.warning import warn_user
from mixture._base.words import listing

Value = TypeVar("Value")


def plain(label: Hashable) -> Hashable:
    """An id as Python's own type, for messages and files."""
    return label.item() if isinstance(label, np.generic) else label


def in_order(ids: Iterable[Hashable]) -> list[Hashable]:
    """Ids sorted, with numbers before text."""
    return sorted(map(plain, ids), key=lambda label: (isinstance(label, str), label))


def in_id_order(values: Mapping[Hashable, Value]) -> dict[Hashable, Value]:
    """Values by id, with the ids `in_order`."""
    return {label: values[label] for label in in_order(values)}


def warn_of_lookalikes(ids: Iterable[Hashable], known: Collection[Hashable] = ()) -> None:
    """Point out ids that differ only by case or spaces, from each other or from `known` ones."""
    spellings: dict[str, list[Hashable]] = {}
    for label in in_order([*known, *ids]):
        spellings.setdefault(_bare(label), []).append(label)
    alike = [same for same in spellings.values() if len(same) > 1 and not all(id in known for id in same)]
    twins = [" and ".join(map(repr, same)) for same in alike]
    if twins:
        warn_user(
            f"Some ids differ only by case or spaces: {listing(twins, '; ')}. They are taken as separate "
            "series. If they are one, spell them alike, as with .str.strip().str.lower()."
        )


def with_hint(label: Hashable, ids: Iterable[Hashable]) -> str:
    """An unknown id in words, with any known one that differs from it only by case, spaces or type."""
    near = [plain(each) for each in ids if _bare(each) == _bare(label)]
    return f"{label!r} (is it {near[0]!r}?)" if near else repr(label)


def _bare(label: Hashable) -> str:
    return "".join(str(label).casefold().split())
