/* Linked into a program, this ends its standard error with the seconds of CPU time that it took. */
#include <stdio.h>
#include <time.h>

static double start;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

__attribute__((constructor(101))) static void begin(void) {
    start = now();
}

__attribute__((destructor(101))) static void end(void) {
    dprintf(2, "\n%.6f\n", now() - start);
}
