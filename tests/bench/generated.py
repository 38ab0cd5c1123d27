"""Builds programs with very many instrumented functions, from x86-64 assembly.

A compiler would take minutes over them, and give the linker a section for each.
"""

import random
from dataclasses import dataclass
from pathlib import Path

from programs import HERE, XRAY, Program, run

WORDS = ("append", "buffer", "cache", "client", "decode", "encode", "entry", "find", "flush",
         "handle", "index", "lookup", "message", "node", "open", "parse", "queue", "read",
         "request", "session", "table", "update", "visit", "write")

# A function with an entry and an exit sled, and their records of version 2, as clang has them.
MACROS = r"""
.macro sled address, function, kind
    .quad \address - ., \function - .
    .byte \kind, 0, 2
    .zero 13
.endm
.macro function name
    .text
    .p2align 4
    .type \name, @function
\name:
    .byte 0xeb, 9
    nopw 512(%rax,%rax)
    leal 1(%rdi), %eax
    .p2align 1
1:  ret
    nopw %cs:512(%rax,%rax)
    .size \name, . - \name
    .section xray_instr_map, "a"
    sled \name, \name, 0
    sled 1b, \name, 1
.endm
.section .note.GNU-stack, ""
"""


def assembly(functions: int) -> str:
    """The names are varied, or they would cost too little to compress."""
    words = random.Random(0)
    return MACROS + "".join(f"function {'_'.join(words.sample(WORDS, 4))}_{number}\n"
                            for number in range(functions))


@dataclass(frozen=True)
class Generated(Program):
    """empty.c after some copies of a generated object, each with its own names."""

    sources: tuple[Path, ...] = (HERE / "empty.c",)
    # An index that listed only main would hide the rest from LLVM's runtime.
    compile_flags: tuple[str, ...] = (*XRAY, "-fno-xray-function-index")
    functions_per_copy: int = 1
    copies: int = 1

    @property
    def functions(self) -> int:
        return self.functions_per_copy * self.copies

    def make_objects(self, clang: str, folder: Path) -> list[Path]:
        source, original = folder / f"{self.name}.s", folder / f"{self.name}.o"
        source.write_text(assembly(self.functions_per_copy))
        run([clang, "-c", source, "-o", original])
        copies = [folder / f"{self.name}-{number}.o" for number in range(self.copies)]
        for number, copy in enumerate(copies):
            run(["objcopy", f"--prefix-symbols=part{number}_", original, copy])
        return [*copies, *super().make_objects(clang, folder)]
