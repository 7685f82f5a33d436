// What programs call to check themselves, and to hide something from the optimizer.

// The state of a program with classes. See classes.h.
unsigned long rt_trace, rt_dice, rt_ages;
long rt_born, rt_fuel;

long rt_serial(void *object) {
    Header *header = checked(object, "use of a dead object");
    return header ? header->serial : 0;
}

void use(void *object) { rt_trace = rt_trace * 1000003 + rt_serial(object) + 1; }
void opaque(void) {}
void rt_reset(void) { memset(&calls, 0, sizeof calls); }
long rt_live(void) { return live; }
long rt_pooled(void) { return depth; }

void rt_expect_alive(long serial) {
    if (serial && allocations[serial]->state != ALIVE) fault("a precise lifetime ended early");
}

void rt_expect_serial(void *object, long serial) {
    if (rt_serial(object) != serial) fault("a weak reference lost an object that is still owned");
}

void rt_expect_pooled(long before) {
    if (depth != before) fault("an object escaped its pool");
}

void rt_start(long seed) { rt_dice = seed, rt_fuel = 12, takes_handoffs = 1; }
const void *rt_hide(const void *pointer) { return pointer; }
void rt_call(void (^block)(void)) { block(); }
void rt_note_selector(void *selector) { rt_trace = rt_trace * 1000003 + hash(name_of(selector)); }

// Lets each live object that understands `selector` break its cycles.
void rt_send_to_all(void *selector) {
    for (int serial = 1; serial <= last_serial; serial++) {
        Type **object = (Type **)(allocations[serial] + 1);
        if (allocations[serial]->state != ALIVE || *object == (Type *)&heap_block) continue;
        if (!find_method(type_of(object), name_of(selector))) continue;
        send(retain(object), name_of(selector), 0);
        release(object);
    }
}

void rt_report(void) {
    printf("retains %ld, releases %ld, autoreleases %ld, weak %ld, block copies %ld, live %ld\n", calls.retains,
           calls.releases, calls.autoreleases, calls.weak, calls.copies, live);
}

// Runs `program` in a copy of this process, and prints one line: its fault, or its calls and a hash of what it used.
void rt_run(void (*program)(void)) {
    int status;
    fflush(stdout);
    if (fork()) {
        wait(&status);
        if (!WIFEXITED(status)) printf("fault: signal %d\n", WTERMSIG(status));
        return;
    }
    alarm(PATIENCE_SECONDS);
    program();
    objc_autoreleasePoolPop(pooled);
    if (rt_ages >> 32) fault("read of a dead object");
    if (live) fault("an object leaked");
    if (weak_slots) fault("a weak reference leaked");
    printf("%ld %lu\n", calls.retains + calls.releases + calls.autoreleases + calls.weak, rt_trace);
    exit(0);
}
