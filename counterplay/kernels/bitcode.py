"""Compiling a kernel only as far as LLVM's bitcode, if nothing but other kernels will call it.

Each caller gets a copy of that bitcode, so the kernel's own machine code would never run. Numba
makes it all the same, which takes about a third of all its time.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary


class _NoEngine:
    """A code generator, as a library sees it that has no machine code."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def set_env(self, name: str, environment: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)


class _Library(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        return _NoEngine(self._codegen)

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._verify_declare_only_symbols()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def serialize_using_object_code(self) -> Any:
        return self.serialize_using_bitcode()


class Compiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def rebuilt(context: Any, stored: tuple[Any, ...]) -> Any:
    """The result of compiling, from what the cache holds of it, with or without machine code."""
    code, description, environment, signature, *_ = stored
    name, kind, bitcode = code
    if kind != "bitcode":
        return compiler.CompileResult._rebuild(context, *stored)
    library = _Library(context.codegen(), name)
    library._final_module = llvm.parse_bitcode(bitcode)
    library._finalize_final_module()
    return compiler.compile_result(
        typing_context=context.typing_context,
        target_context=context,
        entry_point=context.get_executable(library, description, environment),
        library=library,
        fndesc=description,
        environment=environment,
        signature=signature,
        objectmode=False,
    )
