// Apple's ABI. Pointers and the isa are as on x86-64 macOS.

// An object's isa has other bits around its class.
static const uintptr_t ISA_MASK = 0x00007ffffffffff8, ISA_FLAGS = 0x011d800000000001, TAG_MASK = 1;

typedef struct { unsigned size, count; struct { const char *name, *types; void *code; } entries[]; } Methods;
typedef struct { long *offset; const char *name, *type; unsigned alignment, size; } Variable;
typedef struct { unsigned size, count; Variable entries[]; } Variables;
typedef struct {
    unsigned flags, start, size;
    const char *layout, *name;
    Methods *methods;
    void *protocols;
    Variables *variables;
} ClassData;
typedef struct { Type type; ClassData *data; } ClassRecord;
typedef struct { const char *name; Type *type; Methods *methods, *class_methods; } Category;

long _objc_empty_cache, __CFConstantStringClassReference;

static const char *name_of(void *selector) { return selector; }
static void *selector_named(const char *name) { return (void *)intern(name); }
static void mark_initialized(Type *type) {}
static const char *text_of(void *constant_string) { return ((const char **)constant_string)[2]; }

static void add_methods(Type *type, Methods *methods) {
    for (unsigned i = 0; methods && i < methods->count; i++)
        add_method(type, methods->entries[i].name, methods->entries[i].code);
}

static void load_class(Type *type) {
    if (!type || type->description) return;
    load_class(type->super);
    ClassData *data = ((ClassRecord *)type)->data;
    describe(type, data->name);
    add_methods(type, data->methods);
    add_methods(type->isa, ((ClassRecord *)type->isa)->data->methods);

    // The variables move only if the superclass is larger than the compiler thought.
    size_t inherited = type->description->size;
    size_t slide = inherited > data->start ? aligned(inherited - data->start, 16) : 0;
    for (unsigned i = 0; data->variables && i < data->variables->count; i++) {
        Variable *variable = &data->variables->entries[i];
        if (slide) *variable->offset += slide;
        add_field(type, variable->name, *variable->offset);
    }
    type->description->size = data->size + slide;
}

#define FOR_EACH_IN(section, item)                                                    \
    extern void *__start_##section[] __attribute__((weak)), *__stop_##section[] __attribute__((weak)); \
    for (void **item = __start_##section; item < __stop_##section; item++)

__attribute__((constructor)) static void load_program(void) {
    FOR_EACH_IN(objc_selrefs, selector) *selector = selector_named(*selector);
    FOR_EACH_IN(objc_classlist, type) load_class(*type);
    FOR_EACH_IN(objc_catlist, entry) {
        Category *category = *entry;
        add_methods(category->type, category->methods);
        add_methods(category->type->isa, category->class_methods);
    }
    call_load_methods();
}
