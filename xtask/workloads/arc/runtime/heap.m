// Allocating objects, and telling the dead from the living.

// What comes before every allocation. The count is zero while `dealloc` runs.
typedef struct { long count; int serial; enum { ALIVE, DYING, DEAD } state; } Header;

static _Alignas(16) Header heap[16 * CAPACITY];
static Header *heap_end = heap, *allocations[CAPACITY];
static int last_serial;

static void *allocate(size_t size) {
    Header *header = heap_end;
    heap_end += 1 + (size + sizeof(Header) - 1) / sizeof(Header);
    if (++last_serial == CAPACITY || heap_end > heap + sizeof heap / sizeof *heap) fault("too many objects");
    *header = (Header){1, last_serial, ALIVE};
    allocations[last_serial] = header;
    live++;
    return header + 1;
}

static void bury(void *object) {
    ((Header *)object)[-1].state = DEAD;
    live--;
}

// Null for what has no count: nil, classes, constants, blocks on the stack and tagged pointers.
static Header *header_of(void *object) {
    int is_counted = (Header *)object > heap && (Header *)object < heap_end && (uintptr_t)object % sizeof(Header) == 0;
    return is_counted ? (Header *)object - 1 : 0;
}

static Header *checked(void *object, const char *complaint) {
    Header *header = header_of(object);
    if (header && header->state == DEAD) fault(complaint);
    return header;
}
