// A counting runtime for Objective-C on x86-64 Linux, for Apple's ABI or GNUstep's. It is compiled without ARC.
//
// It never reuses memory, so every use of a dead object is caught. Only programs of classes take the
// return-value handoff, so the other counts do not depend on the code generator. A fused call counts as the calls that
// it stands for.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#define ALIAS(name, function) extern __typeof(function) name __attribute__((alias(#function)))

enum { CAPACITY = 1 << 20, PATIENCE_SECONDS = 10 };

static struct { long retains, releases, autoreleases, weak, copies; } calls;
static long live, weak_slots;

static _Noreturn void fault(const char *what) {
    printf("fault: %s\n", what);
    exit(1);
}

#include "runtime/heap.m"
#include "runtime/classes.m"
#ifdef __OBJC_GNUSTEP_RUNTIME_ABI__
#include "runtime/gnustep.m"
#else
#include "runtime/apple.m"
#endif
#include "runtime/messages.m"
#include "runtime/counts.m"
#include "runtime/exceptions.m"
#include "runtime/reflection.m"
#include "runtime/foundation.m"
#include "runtime/checks.m"
