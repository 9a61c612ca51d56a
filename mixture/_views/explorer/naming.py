"""What the user calls a mixture, so that a line of code can call it the same."""

import ast
import inspect
import linecache
from types import FrameType


def name_in(caller: FrameType, subject: object) -> str:
    """The expression that a caller asked to `explore`, or else a variable that holds the subject."""
    variables = {**caller.f_globals, **caller.f_locals}
    # A notebook keeps past results under names such as _3.
    holding = (name for name, value in variables.items() if value is subject and not name.startswith("_"))
    return _explored(caller) or next(holding, "mix")


def _explored(caller: FrameType) -> str | None:
    """What stands before `.explore` in the call that is running. None if its source is not at hand."""
    place = inspect.getframeinfo(caller, 0).positions
    try:
        tree = ast.parse("".join(linecache.getlines(caller.f_code.co_filename)))
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr="explore")) if place is not None:
                if (node.end_lineno, node.end_col_offset) == (place.end_lineno, place.end_col_offset):
                    return ast.unparse(owner)
    return None
