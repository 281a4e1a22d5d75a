"""Caches whose values last as long as the object that they were worked out from."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., Any])

if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11's holds one lock for all instances, so a correction would wait while an analysis joins the study.

        Two threads may both work out the value, and the first to finish sets it.
        """

        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


def cached_per_object(compute: Function) -> Function:
    """Keep a function's answers for as long as its first argument lives. Any others are positional and hashable."""
    answers: WeakKeyDictionary[object, dict[tuple, object]] = WeakKeyDictionary()

    @functools.wraps(compute)
    def cached(owner: object, *arguments: object) -> object:
        known = answers.setdefault(owner, {})
        if arguments not in known:
            known[arguments] = compute(owner, *arguments)
        return known[arguments]

    return cast(Function, cached)
