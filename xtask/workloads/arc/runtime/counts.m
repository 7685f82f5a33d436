// Reference counts, and what holds them: pools, weak references, blocks and properties.

typedef struct BlockLiteral BlockLiteral;
typedef struct { long reserved, size; void (*copy)(void *, void *), (*dispose)(void *); } BlockDescriptor;
struct BlockLiteral { void *isa; int flags, reserved; void *code; BlockDescriptor *descriptor; };
enum { HAS_HELPERS = 1 << 25, FIELD_IS_BLOCK = 7, FIELD_IS_SHARED = 8 };

long _NSConcreteStackBlock, _NSConcreteGlobalBlock;
static long heap_block;

static void *retain(void *object) {
    Header *header = checked(object, "retain of a dead object");
    if (header) header->count++;
    return object;
}

static void release(void *object) {
    Header *header = checked(object, "release of a dead object");
    if (!header) return;
    if (--header->count < 0) fault("too many releases");
    if (header->count || header->state != ALIVE) return;
    header->state = DYING;
    BlockLiteral *block = object;
    if (block->isa != &heap_block) {
        send(object, "dealloc", 0);
        return;
    }
    if (block->flags & HAS_HELPERS) block->descriptor->dispose(block);
    bury(block);
}

void *objc_retain(void *object) { return calls.retains++, retain(object); }
void objc_release(void *object) { calls.releases++, release(object); }

void objc_storeStrong(void **slot, void *object) {
    void *old = *slot;
    *slot = objc_retain(object);
    objc_release(old);
}

// Pools

static void *pooled[CAPACITY];
static long depth;

void *objc_autorelease(void *object) {
    calls.autoreleases++;
    if (depth == CAPACITY) fault("the pool is full");
    if (checked(object, "autorelease of a dead object")) pooled[depth++] = object;
    return object;
}

void *objc_retainAutorelease(void *object) { return objc_autorelease(objc_retain(object)); }
void *objc_autoreleasePoolPush(void) { return pooled + depth; }

void objc_autoreleasePoolPop(void **start) {
    while (pooled + depth > start) release(pooled[--depth]);
}

// The return-value handoff. An object leaves the pool again if the very next call of the code that it is returned to
// asks for it. That shortens its life, but the calls count the same.

static int takes_handoffs;
static struct { void *object; char *return_address; } offer;

static void *make_offer(void *object, char *return_address) {
    offer.object = header_of(object) ? object : 0, offer.return_address = return_address;
    return objc_autorelease(object);
}

static int take_offer(void *object, char *return_address) {
    enum { MOVE_AND_CALL_BYTES = 8 };
    int is_offered = object && offer.object == object && offer.return_address + MOVE_AND_CALL_BYTES == return_address;
    offer.object = 0;
    if (!takes_handoffs || !is_offered) return 0;
    calls.retains++, depth--;
    return 1;
}

#define CALLER __builtin_return_address(0)

void *objc_autoreleaseReturnValue(void *object) { return make_offer(object, CALLER); }
void *objc_retainAutoreleaseReturnValue(void *object) { return make_offer(objc_retain(object), CALLER); }

void *objc_retainAutoreleasedReturnValue(void *object) {
    return take_offer(object, CALLER) ? object : objc_retain(object);
}

void *objc_unsafeClaimAutoreleasedReturnValue(void *object) {
    if (take_offer(object, CALLER))
        release(object);
    else
        calls.retains++;
    return object;
}

// Weak references. A slot keeps its pointer, and a load looks at the object's state.

static void *weak_target(void **slot) {
    Header *header = header_of(*slot);
    return header && header->state != ALIVE ? 0 : *slot;
}

void *objc_initWeak(void **slot, void *object) {
    calls.weak++;
    checked(object, "weak reference to a dead object");
    weak_slots += object != 0;
    return *slot = object;
}

void *objc_storeWeak(void **slot, void *object) { return weak_slots -= *slot != 0, objc_initWeak(slot, object); }
void objc_destroyWeak(void **slot) { objc_storeWeak(slot, 0); }
void objc_copyWeak(void **to, void **from) { objc_initWeak(to, weak_target(from)); }
void objc_moveWeak(void **to, void **from) { calls.weak++, *to = *from, *from = 0; }
void *objc_loadWeakRetained(void **slot) { return calls.weak++, retain(weak_target(slot)); }
void *objc_loadWeak(void **slot) { return objc_autorelease(objc_loadWeakRetained(slot)); }

// Blocks

static void *copy_block(BlockLiteral *block) {
    if (!block || block->isa != &_NSConcreteStackBlock) return retain(block);
    calls.copies++;
    BlockLiteral *copy = memcpy(allocate(block->descriptor->size), block, block->descriptor->size);
    copy->isa = &heap_block;
    if (block->flags & HAS_HELPERS) block->descriptor->copy(copy, block);
    return copy;
}

void *objc_retainBlock(void *block) { return calls.retains++, copy_block(block); }

// A `__block` variable. `isa` is null while it is on the stack.
typedef struct Shared { void *isa; struct Shared *current; int flags, size; void (*move)(void *, void *), (*destroy)(void *); } Shared;

static void *share(Shared *variable) {
    if (!variable->current->isa) {
        Shared *copy = memcpy(allocate(variable->size), variable, variable->size);
        copy->isa = &heap_block;
        copy->current = variable->current = copy;
        if (variable->flags & HAS_HELPERS) variable->move(copy, variable);
    }
    return retain(variable->current);
}

void _Block_object_assign(void **slot, void *value, int kind) {
    *slot = kind & FIELD_IS_SHARED ? share(value) : kind == FIELD_IS_BLOCK ? copy_block(value) : retain(value);
}

void _Block_object_dispose(void *value, int kind) {
    if (!(kind & FIELD_IS_SHARED)) return release(value);
    Shared *variable = ((Shared *)value)->current;
    if (!variable->isa || --checked(variable, "release of a dead variable")->count) return;
    if (variable->flags & HAS_HELPERS) variable->destroy(variable);
    bury(variable);
}

// Properties

void *objc_getProperty(char *self, void *selector, long offset, _Bool is_atomic) {
    void *value = *(void **)(self + offset);
    return is_atomic ? make_offer(objc_retain(value), CALLER) : value;
}

void objc_setProperty_atomic(char *self, void *selector, void *value, long offset) {
    objc_storeStrong((void **)(self + offset), value);
}

void objc_setProperty_atomic_copy(char *self, void *selector, void *value, long offset) {
    void *copy = send(value, "copyWithZone:", 0), *old = *(void **)(self + offset);
    *(void **)(self + offset) = copy;
    objc_release(old);
}

void objc_copyStruct(void *to, const void *from, size_t size, _Bool is_atomic, _Bool has_objects) {
    memmove(to, from, size);
}

ALIAS(objc_setProperty_nonatomic, objc_setProperty_atomic);
ALIAS(objc_setProperty_nonatomic_copy, objc_setProperty_atomic_copy);
ALIAS(objc_getPropertyStruct, objc_copyStruct);
ALIAS(objc_setPropertyStruct, objc_copyStruct);
