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

ALIAS(__gnustep_objc_personality_v0, __objc_personality_v0);
