// The little of Foundation that programs use.

static void *instantiate(Type *type) {
    void *object = allocate(type->description->size);
    set_type(object, type);
    return object;
}

static void destroy(void **object) {
    const char *name = intern(".cxx_destruct");
    for (Type *type = type_of(object); type; type = type->super) {
        MethodEntry *method = own_method(type, name);
        if (method) ((void (*)(void *, void *))method->code)(object, selector_named(name));
    }
    // From now on each variable holds a dead object, which as a number is too large for an age.
    for (size_t i = 1; i < aligned(type_of(object)->description->size, 8) / 8; i++) object[i] = object;
    bury(object);
}

// The class that an object admits to.
static Type *public_type_of(void *object) {
    Type *type = type_of(object);
    return type->description->is_observing ? type->super : type;
}

// Keys start with a capital, so the name of a setter needs no change of case.
static const char *spelled(const char *format, void *key) {
    char name[64];
    snprintf(name, sizeof name, format, text_of(key));
    return intern(name);
}

// There is one observer at a time.
static void *observer;

static void set_and_notify(void *self, void *selector, void *value) {
    ((void (*)(void *, void *, void *))super_method(public_type_of(self), selector))(self, selector, value);
    send(observer, "observeValueForKeyPath:ofObject:change:context:", 0);
}

#define ROOT_METHODS                                          \
    +(void)initialize {}                                      \
    +(id)alloc { return instantiate((Type *)self); }          \
    +(id)self { return self; }                                \
    -(id)self { return self; }                                \
    +(Class)class { return self; }                            \
    -(Class)class { return (Class)public_type_of(self); }     \
    -(id)forwardingTargetForSelector:(SEL)_ { return 0; }     \
    -(void)dealloc { destroy((void **)self); }

__attribute__((objc_root_class))
@interface NSObject { Class isa; }
@end

@implementation NSObject
ROOT_METHODS
+ (id)new { return objc_alloc_init(self); }
- (id)init { return self; }
- (void *)methodForSelector:(SEL)selector { return super_method(type_of(self), selector); }

- (void)setValue:(id)value forKey:(id)key {
    const char *setter = spelled("set%s:", key);
    if (find_method(type_of(self), setter))
        send(self, setter, value);
    else
        object_setIvar((char *)self, class_getInstanceVariable(type_of(self), spelled("_%s", key)), value);
}

// The object moves to a hidden subclass, which overrides the setter.
- (void)addObserver:(id)new_observer forKeyPath:(id)key options:(long)options context:(void *)context {
    Type *observing = objc_allocateClassPair(public_type_of(self), "Observing", 0);
    observing->description->is_observing = observing->description->is_initialized = 1;
    mark_initialized(observing);
    add_method(observing, spelled("set%s:", key), set_and_notify);
    set_type(self, observing);
    observer = new_observer;
}
@end

__attribute__((objc_root_class))
@interface NSProxy { Class isa; }
@end

@implementation NSProxy
ROOT_METHODS
@end

// A proxy that claims to have its target's class.
@interface Relay : NSProxy { @public id target; }
@end

@implementation Relay
- (id)forwardingTargetForSelector:(SEL)selector { return target; }
- (Class)class { return send(target, "class", 0); }
- (void)dealloc { release(target), destroy((void **)self); }
@end

void *rt_new_relay(void *target) {
    if (!target) return 0;
    Relay *relay = objc_alloc(type_named("Relay"));
    relay->target = retain(target);
    return relay;
}

void *rt_tagged(Type *type) { return tagged_type = type, (void *)0x1231; }

@interface NSConstantString : NSObject
@end

@implementation NSConstantString
@end

// Programs without hierarchies take this for a root class.
@interface Obj : NSObject
@end

@implementation Obj
@end
