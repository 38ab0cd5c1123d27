"""What it takes to build for each architecture, and to run its programs on another."""

import os
import platform
import struct
from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    triplet: str
    elf_machine: int
    clang_flags: tuple
    loader: str
    qemu_cpu: str = "max"


# By Meson's names, which are also qemu's. Arm's own algorithm for signing pointers is very slow to
# emulate. Clang puts no sleds in Thumb code.
ARCHITECTURES = {
    "x86_64": Architecture("x86_64-linux-gnu", 62, ("--target=x86_64-linux-gnu",),
                           "/lib64/ld-linux-x86-64.so.2"),
    "aarch64": Architecture("aarch64-linux-gnu", 183, ("--target=aarch64-linux-gnu",),
                            "/lib/ld-linux-aarch64.so.1", "max,pauth-impdef=on"),
    "arm": Architecture("arm-linux-gnueabihf", 40,
                        ("--target=arm-linux-gnueabihf", "-march=armv7-a", "-marm"),
                        "/lib/ld-linux-armhf.so.3"),
}
NATIVE = "arm" if platform.machine().startswith("arm") else platform.machine()


def architecture_of(path):
    """None for what is no ELF file."""
    try:
        with open(path, "rb") as file:
            magic, machine = struct.unpack("<4s14xH", file.read(20))
    except (OSError, struct.error):
        return None
    return next((name for name, architecture in ARCHITECTURES.items()
                 if (magic, machine) == (b"\x7fELF", architecture.elf_machine)), None)


def emulator_for(program):
    """The words that go before a program: none, if this machine can run it."""
    architecture = architecture_of(program) if os.path.isfile(program) else None
    return [] if architecture in (None, NATIVE) else [f"qemu-{architecture}"]


def for_guest_only(variables):
    """Hides the loader's variables from qemu's own loader, and from the shell that starts it."""
    hidden = {name: value for name, value in variables.items() if name.startswith("LD_")}
    kept = {name: value for name, value in variables.items() if name not in hidden}
    if hidden:
        kept["QEMU_SET_ENV"] = ",".join(f"{name}={value}" for name, value in hidden.items())
    return kept
