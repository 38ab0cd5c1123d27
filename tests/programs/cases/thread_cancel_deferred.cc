// The part of thread_cancel.cc that every architecture can unwind.
// exit: 0
// calls: while_pending=200000 cleaned_up=2
#define THREADS 2
#include "thread_cancel.cc" // NOLINT(bugprone-suspicious-include)
