#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

#include "shared.h"

extern "C" {
volatile int sink;

// counts namesake: 12 | 2 10
static int namesake(int n) {
    if (n < 2) return 1;
    return 0;
}

// counts spin: 4 | 800000 4 | 200000 600000
void *spin(void *) {
    for (int n = 0; n < 200000; n++)
        if (n % 4 == 0) __asm__ volatile("");
    pthread_exit(0);
}

// counts thrower: 20 | 8 12
void thrower(int n) {
    if (n % 3 == 0) throw n;
}

// The exception passes through with no landing pad.
// counts bystander: 8 | 1 3
void bystander(int n) {
    thrower(n);
    if (n < 5) sink = 1;
}

// Both calls unwind to one landing pad.
// counts catcher: 12 | 8 4 | 4 4
void catcher(int n) {
    try {
        thrower(n);
        bystander(n + 1);
    } catch (...) {
    }
}

jmp_buf again;

// counts leap: 5 | 4 1
void leap(int n) {
    if (n < 4) longjmp(again, 1);
}

// counts land: 1 | 4 1
void land() {
    static int trips;
    if (setjmp(again)) trips++;
    leap(trips);
}

// An indirect branch, to blocks that are also reached directly. It lists one of them twice.
// counts dispatch: 9 | 3 6 | 4 2 0
void dispatch(int n) {
    static void *const targets[] = {&&first, &&second, &&first};
    if (n < 3) goto first;
    goto *targets[n % 3];
first:
    sink = 1;
second:
    sink = 2;
}

// Several cases share a block.
// counts choose: 12 | 6 1 4 1
void choose(int n) {
    switch (n * n / 12) {
    case 1: case 0: case 3: sink = 1;
    }
}

// counts farewell: 2 | 2 0
void farewell() {
    if (sink >= 0) sink = 1;
}

__attribute__((destructor)) void last() { farewell(); }

// counts quit: 6 | 1 5
void quit(int n) {
    if (n == 5) exit(0);
}

// counts wait_to_quit: 1 | 3 2
void wait_to_quit() {
    for (int n = 0;; n++) {
        quit(n);
        if (n % 2 == 0) sink = 1;
    }
}

// counts unused: 0
void unused(int n) {
    if (n) sink = 1;
}
}

// counts shared: 19 | 5 14
int main() {
    atexit(farewell);
    pthread_t threads[4];
    for (auto &thread : threads) pthread_create(&thread, 0, spin, 0);
    for (auto &thread : threads) pthread_join(thread, 0);
    for (int n = 0; n < 12; n++) {
        sink = namesake(n) + shared(n);
        catcher(n);
        choose(n);
    }
    for (int n = 0; n < 9; n++) dispatch(n);
    sink = elsewhere();
    land();
    wait_to_quit();
}
