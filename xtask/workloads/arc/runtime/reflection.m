// The functions of <objc/runtime.h> that inspect and change classes.

Type *objc_getClass(const char *name) { return type_named(name); }
void *sel_registerName(const char *name) { return selector_named(name); }
_Bool sel_isEqual(void *one, void *other) { return name_of(one) == name_of(other); }
Type *object_getClass(void *object) { return object ? type_of(object) : 0; }

Type *object_setClass(void *object, Type *type) {
    Type *old = object_getClass(object);
    if (object) set_type(object, type);
    return old;
}

MethodEntry *class_getInstanceMethod(Type *type, void *selector) { return find_method(type, name_of(selector)); }

void *method_setImplementation(MethodEntry *method, void *code) {
    void *old = method->code;
    method->code = code;
    return old;
}

void method_exchangeImplementations(MethodEntry *one, MethodEntry *other) {
    other->code = method_setImplementation(one, other->code);
}

_Bool class_addMethod(Type *type, void *selector, void *code, const char *types) {
    if (own_method(type, name_of(selector))) return 0;
    add_method(type, name_of(selector), code);
    return 1;
}

void *class_replaceMethod(Type *type, void *selector, void *code, const char *types) {
    if (class_addMethod(type, selector, code, types)) return 0;
    return method_setImplementation(own_method(type, name_of(selector)), code);
}

Type *objc_allocateClassPair(Type *super, const char *name, size_t extra_bytes) {
    Type *type = calloc(1, sizeof(ClassRecord));
    *type = (Type){calloc(1, sizeof(ClassRecord)), super};
    describe(type, name);
    return type;
}

void objc_registerClassPair(Type *type) {}

Field *class_getInstanceVariable(Type *type, const char *name) {
    for (name = intern(name); type; type = type->super)
        for (Field *field = type->description->fields; field; field = field->next)
            if (field->name == name) return field;
    return 0;
}

// Only for strong variables.
void object_setIvar(char *object, Field *field, void *value) {
    if (object) objc_storeStrong((void **)(object + field->offset), value);
}
