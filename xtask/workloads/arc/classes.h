// What follows prelude.h in each file of a program of classes.
#define DIRECT __attribute__((objc_direct))

__attribute__((objc_root_class))
@interface NSObject { Class isa; }
+ (instancetype)alloc;
+ (instancetype)new;
+ (Class)class;
- (Class)class;
- (instancetype)init;
- (void)dealloc;
- (void *)methodForSelector:(SEL)selector;
- (void)setValue:(id)value forKey:(id)key;
- (void)addObserver:(id)observer forKeyPath:(id)key options:(long)options context:(void *)context;
@end

__attribute__((objc_root_class))
@interface NSProxy { Class isa; }
+ (instancetype)alloc;
- (void)dealloc;
@end

@interface NSConstantString : NSObject
@end

typedef struct objc_method *Method;
typedef struct objc_ivar *Ivar;

void objc_msgSend(void);
Class objc_getClass(const char *name);
SEL sel_registerName(const char *name);
_Bool sel_isEqual(SEL, SEL);
Class object_getClass(id);
Class object_setClass(id, Class);
Method class_getInstanceMethod(Class, SEL);
void *method_setImplementation(Method, void *code);
void method_exchangeImplementations(Method, Method);
_Bool class_addMethod(Class, SEL, void *code, const char *types);
void *class_replaceMethod(Class, SEL, void *code, const char *types);
Class objc_allocateClassPair(Class superclass, const char *name, unsigned long extra_bytes);
void objc_registerClassPair(Class);
Ivar class_getInstanceVariable(Class, const char *name);
void object_setIvar(id, Ivar, id value);

void rt_start(long seed);
const void *rt_hide(const void *);
void rt_call(void (^)(void));
void rt_note_selector(SEL);
void rt_send_to_all(SEL);
RETAINED id rt_new_relay(id target);
id rt_tagged(Class);

// A hash of what the program did; what decides its branches; and the union of the ages that it read.
extern unsigned long rt_trace, rt_dice, rt_ages;
// The last age that was given out; and a bound on the code that `init` and `dealloc` run.
extern long rt_born, rt_fuel;

// These make no call, so that a method which uses them can still be seen to release nothing.
#define COIN FLIP(rt_dice)
#define NOTE(...) do { long noted = (__VA_ARGS__); rt_trace = rt_trace * 1000003 + noted; } while (0)
#define CHECK(object) do { if (object) rt_ages |= object->age; } while (0)
#define TOUCH(object) do { if (object) { rt_ages |= object->age; NOTE(object->age); } } while (0)

#ifdef __OBJC_GNUSTEP_RUNTIME_ABI__
#define SAME_SELECTOR(one, other) sel_isEqual(one, other)
#else
#define SAME_SELECTOR(one, other) (one == other)
#endif

// Each kind of result has its own registers, and so its own zero for a message to nil.
typedef long Integer;
typedef double Double;
typedef long double Extended;
typedef struct { float x, y; } Floats;
typedef struct { long x, y; } Integers;
typedef struct { long x; double y; } Mixed;
typedef struct { long x, y, z; } Large;

#define MAKE_NUMBER(type) ((type)(1 + rt_trace % 251))
#define MAKE_STRUCT(type) ((type){1 + rt_trace % 251, 1 + rt_trace % 7})
#define NOTE_NUMBER(type, ...) NOTE(__VA_ARGS__)
#define NOTE_STRUCT(type, ...) do { type pair = (__VA_ARGS__); NOTE(pair.x * 8 + pair.y); } while (0)
