"""Spelling out `**options: Unpack[...]` in a public function's signature and docstring."""

import ast
import difflib
import inspect
from collections.abc import Callable, Collection, Iterable
from functools import cache, wraps
from itertools import pairwise
from typing import ParamSpec, TypeVar, get_args

from pagekin.engine.settings import keywords
from pagekin.engine.settings.errors import UsageError

P = ParamSpec("P")
T = TypeVar("T")

# Flags that are no keywords where a function returns its result.
_OF_THE_RESULT = {
    "output": "write the table that is returned, as with its to_csv(path)",
    "save": "pagekin.cluster(...).save(path) saves templates",
    "report": "the results of cluster and update have report(path)",
}


def refuse_unknown(given: Iterable[str], allowed: Collection[str]) -> None:
    for name in given:
        if name not in allowed:
            close = difflib.get_close_matches(name, list(allowed), n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"the options are {', '.join(allowed)}"
            raise UsageError(f"unknown option {name!r}; {_OF_THE_RESULT.get(name, hint)}")


def with_options(function: Callable[P, T]) -> Callable[P, T]:
    """Gives each option a parameter and a line in the docstring, and refuses any other keyword."""
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    (options,) = get_args(rest.annotation)
    kinds = options.__annotations__
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kinds[name])
        for name in _meanings()[options.__name__]
    ]
    allowed = dict.fromkeys(each.name for each in (*own, *added) if each.name != "self")

    @wraps(function)
    def checked(*arguments: P.args, **given: P.kwargs) -> T:
        refuse_unknown(given, allowed)
        return function(*arguments, **given)

    checked.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    return explaining(options)(checked)


def explaining(options: type) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Adds each option to the `Args:` that end a docstring, unless they explain it in their own words."""

    def explained(function: Callable[P, T]) -> Callable[P, T]:
        if text := inspect.getdoc(function):  # `python -OO` has none.
            meanings = _meanings()[options.__name__].items()
            lines = (f"{name}: {meaning}" for name, meaning in meanings if f"\n    {name}: " not in text)
            function.__doc__ = "\n    ".join([text, *lines])
        return function

    return explained


@cache
def _meanings() -> dict[str, dict[str, str]]:
    """For each set of keywords, the text under each of its own and then of its bases', which Python drops."""
    found: dict[str, dict[str, str]] = {}
    for node in ast.parse(inspect.getsource(keywords)).body:
        if isinstance(node, ast.ClassDef):
            found[node.name] = own = {
                ast.unparse(field.target): ast.literal_eval(text.value)
                for field, text in pairwise(node.body)
                if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
            }
            for base in node.bases:
                own |= found.get(ast.unparse(base), {})
    return found
