// A counting runtime for Objective-C on x86-64 Linux, compiled without ARC.
//
// It never reuses memory, so every use of a dead object is caught. It never takes the return-value handover, so the
// counts do not depend on the code generator. A fused call counts as the calls that it stands for.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

enum { CAPACITY = 1 << 20, PATIENCE_SECONDS = 10 };

static struct { long retains, releases, autoreleases, weak, copies; } calls;
static long live, weak_slots;
static unsigned long trace;

static void fault(const char *what) {
    printf("fault: %s\n", what);
    exit(1);
}

// Objects

typedef struct { const char *name, *types; void *code; } MethodEntry;
typedef struct { unsigned size, count; MethodEntry entries[]; } Methods;
typedef struct { unsigned flags, start, size; void *layout; const char *name; Methods *methods; } ClassData;
typedef struct Type { struct Type *isa, *super; void *cache, *vtable; ClassData *data; } Type;

// What comes before every allocation. The count is zero while `dealloc` runs.
typedef struct { long count; int serial; enum { ALIVE, DYING, DEAD } state; } Header;

long _objc_empty_cache, _NSConcreteStackBlock, _NSConcreteGlobalBlock;
static long heap_block;
static Header *allocations[CAPACITY];
static int last_serial;

static void *allocate(size_t size) {
    if (++last_serial == CAPACITY) fault("too many objects");
    Header *header = allocations[last_serial] = calloc(1, sizeof(Header) + size);
    *header = (Header){1, last_serial, ALIVE};
    live++;
    return header + 1;
}

static void bury(void *object) {
    ((Header *)object)[-1].state = DEAD;
    live--;
}

// Null for what has no count.
static Header *header_of(void *object) {
    if (!object || *(void **)object == &_NSConcreteStackBlock || *(void **)object == &_NSConcreteGlobalBlock) return 0;
    return (Header *)object - 1;
}

static Header *checked(void *object, const char *complaint) {
    Header *header = header_of(object);
    if (header && header->state == DEAD) fault(complaint);
    return header;
}

static void *own_method(Type *type, const char *name) {
    Methods *methods = type->data->methods;
    for (unsigned i = 0; methods && i < methods->count; i++)
        if (!strcmp(methods->entries[i].name, name)) return methods->entries[i].code;
    return 0;
}

static void *method(Type *type, const char *name) {
    for (; type; type = type->super) {
        void *code = own_method(type, name);
        if (code) return code;
    }
    fault("no such method");
    return 0;
}

static void *send(void *receiver, const char *name) {
    return ((void *(*)(void *, const char *))method(*(Type **)receiver, name))(receiver, name);
}

// Messages. Methods may take up to six integer arguments, and no floating-point ones.

typedef void *(*Code)(void *, const char *, long, long, long, long);

void *send_message(void *receiver, const char *name, long a, long b, long c, long d) __asm__("objc_msgSend");
void *send_message(void *receiver, const char *name, long a, long b, long c, long d) {
    if (!receiver) return 0;
    Type *type = *(Type **)receiver;
    int is_class = type->data->flags & 1;
    if (!is_class) checked(receiver, "message to a dead object");
    return ((Code)method(type, name))(receiver, name, a, b, c, d);
}

void *send_to_super(void **from, const char *name, long a, long b, long c, long d) __asm__("objc_msgSendSuper2");
void *send_to_super(void **from, const char *name, long a, long b, long c, long d) {
    return ((Code)method(((Type *)from[1])->super, name))(from[0], name, a, b, c, d);
}

void *objc_alloc(void *type) { return send(type, "alloc"); }
void *objc_alloc_init(void *type) { return send(objc_alloc(type), "init"); }

__attribute__((objc_root_class))
@interface Obj { Class isa; }
@end

@implementation Obj
+ (id)alloc {
    Type **object = allocate(((Type *)self)->data->size);
    *object = (Type *)self;
    return (id)object;
}
+ (id)new { return objc_alloc_init(self); }
- (id)init { return self; }
- (void)dealloc {
    for (Type *type = *(Type **)self; type; type = type->super) {
        void (*destroy_fields)(void *) = own_method(type, ".cxx_destruct");
        if (destroy_fields) destroy_fields(self);
    }
    bury(self);
}
@end

// Counts

typedef struct BlockLiteral BlockLiteral;
typedef struct { long reserved, size; void (*copy)(void *, void *), (*dispose)(void *); } BlockDescriptor;
struct BlockLiteral { void *isa; int flags, reserved; void *code; BlockDescriptor *descriptor; };
enum { HAS_HELPERS = 1 << 25, FIELD_IS_BLOCK = 7, FIELD_IS_SHARED = 8 };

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
        send(object, "dealloc");
        return;
    }
    if (block->flags & HAS_HELPERS) block->descriptor->dispose(block);
    bury(block);
}

void *objc_retain(void *object) { return calls.retains++, retain(object); }
void objc_release(void *object) { calls.releases++, release(object); }
void *objc_retainAutoreleasedReturnValue(void *object) { return objc_retain(object); }
void *objc_unsafeClaimAutoreleasedReturnValue(void *object) { return calls.retains++, object; }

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

void *objc_autoreleaseReturnValue(void *object) { return objc_autorelease(object); }
void *objc_retainAutorelease(void *object) { return objc_autorelease(objc_retain(object)); }
void *objc_retainAutoreleaseReturnValue(void *object) { return objc_retainAutorelease(object); }
void *objc_autoreleasePoolPush(void) { return pooled + depth; }

void objc_autoreleasePoolPop(void **start) {
    while (pooled + depth > start) release(pooled[--depth]);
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

// Exceptions. Each is a C++ exception that holds a count of its object, and has the one type `id`.

void *__cxa_allocate_exception(size_t), **__cxa_begin_catch(void *);
void __cxa_throw(void *, void *type, void (*destroy)(void **)), __cxa_end_catch(void), __cxa_rethrow(void);
int __gxx_personality_v0(int, _Unwind_Action, uint64_t, void *, void *);
extern void *class_type_methods[] __asm__("_ZTVN10__cxxabiv117__class_type_infoE");

struct { void **methods; const char *name; } OBJC_EHTYPE_id = {class_type_methods + 2, "id"};

static void destroy_exception(void **exception) { release(*exception); }

void objc_exception_throw(id object) {
    void **exception = __cxa_allocate_exception(sizeof object);
    *exception = retain(object);
    __cxa_throw(exception, &OBJC_EHTYPE_id, destroy_exception);
}

void objc_exception_rethrow(void) { __cxa_rethrow(); }
void *objc_begin_catch(void *exception) { return *__cxa_begin_catch(exception); }
void objc_end_catch(void) { __cxa_end_catch(); }
void objc_terminate(void) { fault("an exception left a cleanup"); }

int __objc_personality_v0(int version, _Unwind_Action actions, uint64_t kind, void *exception, void *context) {
    return __gxx_personality_v0(version, actions, kind, exception, context);
}

// What programs call

long rt_serial(void *object) {
    Header *header = checked(object, "use of a dead object");
    return header ? header->serial : 0;
}

void use(void *object) { trace = trace * 1000003 + rt_serial(object) + 1; }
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
    if (live) fault("an object leaked");
    if (weak_slots) fault("a weak reference leaked");
    printf("%ld %lu\n", calls.retains + calls.releases + calls.autoreleases + calls.weak, trace);
    exit(0);
}
