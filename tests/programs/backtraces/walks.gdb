# Stops once at each instruction of the agent's assembly, and in its slow path, and prints the stack.
set startup-with-shell off
break outer
run
python
import re
names = re.findall(r"\bluge_trampoline_\w+", gdb.execute("info functions ^luge_trampoline_", False, True))
for name in {*names, "luge_call_on_stack"}:
    for address in re.findall(r"(0x\w+) <\+\d+>:", gdb.execute(f"disassemble {name}", False, True)):
        gdb.Breakpoint(f"*{address}", internal=True, temporary=True).silent = True
for name in ["luge_recorder_attach", "luge_unwind_lock"]:
    gdb.Breakpoint(name, internal=True, temporary=True).silent = True
gdb.execute("continue")
while gdb.selected_inferior().pid:
    frame, stack = gdb.newest_frame(), []
    while frame:
        stack.append(frame.name() or "?")
        frame = frame.older()
    print("stack:", *stack)
    gdb.execute("continue")
end
