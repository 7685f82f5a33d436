// GNUstep's ABI, version 2.

static const uintptr_t ISA_MASK = -1, ISA_FLAGS = 0, TAG_MASK = 7;

typedef struct { const char *name, *types; } Selector;
typedef struct { void *code; Selector *selector; const char *types; } MethodRecord;
typedef struct { void *next; int count; long size; MethodRecord entries[]; } Methods;
typedef struct { const char *name, *type; int *offset, size, flags; } Variable;
typedef struct { int count; long size; Variable entries[]; } Variables;
typedef struct { Type type; long flags, size; Variables *variables; Methods *methods; } ClassRecord;
typedef struct { const char *name, *class_name; Methods *methods, *class_methods; void *others[3]; } Category;
typedef struct {
    long version;
    Selector *selectors, *selectors_end;
    Type **types, **types_end, **references, **references_end;
    Category *categories, *categories_end;
} Sections;

// Each name has many selectors, so they do not compare as pointers.
static const char *name_of(void *selector) { return ((Selector *)selector)->name; }
static void *selector_named(const char *name) { return ALLOCATED(Selector, intern(name)); }

// Compiled code reads this flag.
static void mark_initialized(Type *type) {
    enum { INITIALIZED = 1 << 8 };
    ((ClassRecord *)type)->flags |= INITIALIZED;
    ((ClassRecord *)type->isa)->flags |= INITIALIZED;
}

// A short string is a tagged pointer, with seven bits for each character from the top.
static const char *text_of(void *constant_string) {
    uintptr_t bits = (uintptr_t)constant_string;
    if (!(bits & TAG_MASK)) return ((const char **)constant_string)[3];
    char text[9] = {0};
    for (int i = 0; i < (bits >> 3 & 31); i++) text[i] = bits >> (57 - 7 * i) & 127;
    return intern(text);
}

static void add_methods(Type *type, Methods *methods) {
    for (int i = 0; methods && i < methods->count; i++)
        add_method(type, methods->entries[i].selector->name, methods->entries[i].code);
}

static void load_class(Type *type) {
    if (!type || type->description) return;
    load_class(type->super);
    ClassRecord *record = (ClassRecord *)type;
    describe(type, type->cache);
    add_methods(type, record->methods);
    add_methods(type->isa, ((ClassRecord *)type->isa)->methods);

    // The runtime decides every offset.
    for (int i = 0; record->variables && i < record->variables->count; i++) {
        Variable *variable = &record->variables->entries[i];
        *variable->offset = aligned(type->description->size, 1 << (variable->flags >> 3 & 63));
        type->description->size = *variable->offset + variable->size;
        add_field(type, variable->name, *variable->offset);
    }
}

// Each section may have null entries.
void load_program(Sections *sections) __asm__("__objc_load");
void load_program(Sections *sections) {
    if (type_count) return;
    for (Selector *selector = sections->selectors; selector < sections->selectors_end; selector++)
        if (selector->name) selector->name = intern(selector->name);
    for (Type **type = sections->types; type < sections->types_end; type++) load_class(*type);
    for (Category *category = sections->categories; category < sections->categories_end; category++) {
        if (!category->class_name) continue;
        add_methods(type_named(category->class_name), category->methods);
        add_methods(type_named(category->class_name)->isa, category->class_methods);
    }
    call_load_methods();
}
