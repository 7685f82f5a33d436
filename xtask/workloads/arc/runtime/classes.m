// Classes, whichever ABI described them.

// Names are interned, so they compare as pointers.
typedef struct MethodEntry { const char *name; void *code; struct MethodEntry *next; } MethodEntry;
typedef struct Field { const char *name; long offset; struct Field *next; } Field;

typedef struct {
    const char *name;
    // Later methods come first, so a category's replace the class's own.
    MethodEntry *methods;
    Field *fields;
    size_t size;
    _Bool is_meta, is_initialized, is_observing;
} Description;

// A class or a metaclass. Compiled code reads neither the cache, where GNUstep has the name, nor the word after it.
typedef struct Type { struct Type *isa, *super; void *cache; Description *description; } Type;

static Type *types[CAPACITY];
static int type_count;

static unsigned hash(const char *text) {
    unsigned hash = 0;
    while (*text) hash = hash * 31 + *text++;
    return hash;
}

static const char *intern(const char *name) {
    enum { SLOTS = 1 << 14 };
    static const char *slots[SLOTS];
    static int count;
    unsigned slot = hash(name) % SLOTS;
    while (slots[slot] && strcmp(slots[slot], name)) slot = (slot + 1) % SLOTS;
    if (slots[slot]) return slots[slot];
    if (++count == SLOTS) fault("too many names");
    return slots[slot] = strdup(name);
}

#define ALLOCATED(type, ...) memcpy(malloc(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type))

// The superclass must have been described.
static void describe(Type *type, const char *name) {
    size_t size = type->super ? type->super->description->size : 0;
    type->description = ALLOCATED(Description, .name = name, .size = size);
    type->isa->description = ALLOCATED(Description, .name = name, .is_meta = 1);
    type->isa->isa = type->super ? type->super->isa->isa : type->isa;
    type->isa->super = type->super ? type->super->isa : type;
    types[type_count++] = type;
}

static void add_method(Type *type, const char *name, void *code) {
    type->description->methods = ALLOCATED(MethodEntry, intern(name), code, type->description->methods);
}

static void add_field(Type *type, const char *name, long offset) {
    type->description->fields = ALLOCATED(Field, intern(name), offset, type->description->fields);
}

static MethodEntry *own_method(Type *type, const char *name) {
    MethodEntry *method = type->description->methods;
    while (method && method->name != name) method = method->next;
    return method;
}

static MethodEntry *find_method(Type *type, const char *name) {
    while (type && !own_method(type, name)) type = type->super;
    return type ? own_method(type, name) : 0;
}

static Type *type_named(const char *name) {
    for (int i = 0; i < type_count; i++)
        if (!strcmp(types[i]->description->name, name)) return types[i];
    return 0;
}

static size_t aligned(size_t offset, size_t alignment) { return (offset + alignment - 1) / alignment * alignment; }

// What each ABI defines, besides ISA_MASK, ISA_FLAGS and TAG_MASK.
static const char *name_of(void *selector);
static void *selector_named(const char *name);
static void mark_initialized(Type *type);
static const char *text_of(void *constant_string);

// `+load` is called directly, so it does not initialize the class.
static void call_load_methods(void) {
    for (int i = 0; i < type_count; i++) {
        MethodEntry *load = own_method(types[i]->isa, intern("load"));
        if (load) ((void (*)(void *, void *))load->code)(types[i], selector_named("load"));
    }
}
