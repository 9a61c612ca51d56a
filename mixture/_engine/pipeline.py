"""Let compiled code call plain functions, at a fraction of numba's usual wait.

numba would optimise each function and make machine code of it, and then again inside each of its callers.
Here a function is only translated to LLVM, and the whole is optimised once. numba has no public way to do
this, so this module leans on its internals. Every test of a rule fails if they change.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from numba import typeof, types
from numba.core import codegen, compiler, compiler_machinery, typed_passes, typing, untyped_passes
from numba.core.registry import cpu_target
from numba.extending import lower_builtin

from mixture._base.waiting import say
from mixture._engine.collector import no_collections

LOADED_CODE = inspect.currentframe().f_code  # type: ignore[union-attr]

_WRAPPER = "_ZN7cpython"  # starts the name of the function that unpacks the arguments from Python

# numba's other passes serve what our code has none of: closures, `with`, `raise` and allocation.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


def register(function: Callable[..., Any], options: dict[str, Any], inline: bool) -> None:
    """Teach numba a function, which is translated once for each set of types that it is called with.

    Args:
        function: plain Python that allocates nothing.
        options: as for `numba.njit`.
        inline: whether each caller gets its own copy.
    """
    parameters = inspect.signature(function)
    translated = functools.cache(functools.partial(_translate, function, options, inline))

    class Signature(typing.templates.AbstractTemplate):
        key = function

        def generic(self, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
            given = parameters.bind(*positional, **named)
            given.apply_defaults()
            return translated(tuple(map(_plain_type, given.args))).signature.replace(pysig=parameters)

    typing.templates.infer_global(function, types.Function(Signature))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = translated(signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, arguments)


def _plain_type(argument: Any) -> Any:
    """The type of an argument or of a default. A constant counts as any other value of its kind."""
    return types.unliteral(argument) if isinstance(argument, types.Type) else typeof(argument)


def _translate(
    function: Callable[..., Any], options: dict[str, Any], inline: bool, arguments: tuple[Any, ...]
) -> Any:
    context, flags = cpu_target.target_context, compiler.Flags()
    cpu_target.options.parse_as_flags(flags, {"nopython": True, **options})
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    library = _Helper(context.codegen(), function.__qualname__, inline)
    return Compiler(_TYPING, context, library, arguments, None, flags, {}).compile_extra(function)


class Compiler(compiler.CompilerBase):
    """A `pipeline_class` for `numba.njit`, with only the steps that the package's code needs."""

    def __init__(self, _: Any, context: Any, library: Any, *rest: Any) -> None:
        super().__init__(_TYPING, context, library or _Whole(context.codegen(), "entry"), *rest)

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler_machinery.PassManager("lean")
        for step in _PASSES:
            pipeline.add_pass(step)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        _announce()
        with no_collections():
            return super().compile_extra(function)


@functools.cache
def _announce() -> None:
    say("compiling the code that this call needs, and will keep it for next time")


class _Typing(typing.Context):
    """numba's typing, which here looks only once through all its meanings of, say, float + float."""

    def __init__(self) -> None:
        super().__init__()
        self._signatures: dict[Any, Any] = {}

    def resolve_function_type(self, function: Any, positional: Any, named: Any) -> Any:
        if not all(isinstance(argument, types.Type) for argument in positional):  # a constant index
            return super().resolve_function_type(function, positional, named)
        key = function, tuple(positional), tuple(dict(named).items())
        if key not in self._signatures:
            self._signatures[key] = super().resolve_function_type(function, positional, named)
        return self._signatures[key]


_TYPING = _Typing()


class _Whole(codegen.JITCodeLibrary):
    """LLVM code that is optimised as a whole, and not function by function before that."""

    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        self.enable_object_caching()

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith(_WRAPPER):  # it is long, and runs once a call
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        pass


class _Helper(_Whole):
    """A function's LLVM code, which is only ever linked into other code."""

    def __init__(self, generator: Any, name: str, inline: bool) -> None:
        super().__init__(generator, name)
        self._inline = inline

    def add_ir_module(self, module: Any) -> None:
        # numba's own flag for this would pass on to `min` and the like, and compile each of them twice.
        for function in module.functions:
            if self._inline and not function.is_declaration:
                function.attributes.add("alwaysinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
