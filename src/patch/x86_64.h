/*
 * The 11 bytes of an x86-64 sled:
 *
 *                   0     2           6        8
 *   idle entry      eb 09 (any no-op)
 *   idle exit       c3    (any no-op)
 *   entry or tail   ff 15 rel32       eb 03    id24    call *island(%rip); jmp .+5
 *   exit            ff 15 rel32       c3 01    id24    call *island(%rip); ret
 *   conditional     7x 09 ff 15 rel32 0f 1f 00         jNOT .+11; call *island(%rip); nop
 *
 * The patch touches no register and no flag. Bytes 7 to 10 are a slot's kind and function id,
 * which the trampoline finds at its return address + 1. Calling through a pointer, rather than to
 * a stub, leaves no instruction without unwind information.
 *
 * clang 14 puts a tail sled between a compare and its conditional jump. If that is not taken the
 * function goes on, with locals in the red zone that a call would overwrite. So the third form
 * calls only if the jump will be taken. It has no room for an id; the stack pointer names the
 * frame.
 *
 * An event sled has 17 bytes, or 22 if it is typed:
 *
 *   idle     eb 0f  push/nop..., mov..., call, pop/nop...
 *   patched  66 90  48 8d 64 24 80  ff 15 rel32  eb 02  sources16
 *            nop;   lea -128(%rsp), %rsp; call *island(%rip); jmp over the rest
 *
 * The compiler's own body overwrites the red zone, and its moves can destroy each other's sources.
 * So it is never run: the patch steps over the red zone, and keeps the numbers of the registers
 * that the moves would have read, four bits each.
 */
#pragma once

#define LUGE_SLED_BYTES 11
#define LUGE_SLED_CALL_BYTES 6
#define LUGE_SLED_WORD_OFFSET 7
#define LUGE_SLED_HEAD_BYTES 2

#define LUGE_CUSTOM_SLED_BYTES 17
#define LUGE_TYPED_SLED_BYTES 22
#define LUGE_RED_ZONE_BYTES 128

/* The first two bytes, as a little-endian number. */
#define LUGE_SLED_HEAD_SKIP 0x09eb
#define LUGE_SLED_HEAD_CALL 0x15ff
#define LUGE_SLED_HEAD_LLVM 0xba41
#define LUGE_SLED_HEAD_NO_OP 0x9066

#define LUGE_OPCODE_RETURN 0xc3
#define LUGE_OPCODE_SHORT_JUMP 0xeb
#define LUGE_OPCODE_SHORT_JUMP_IF 0x70 /* plus the condition */
