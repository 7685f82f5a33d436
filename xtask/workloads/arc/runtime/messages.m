// Sending messages.

// The class of every tagged pointer.
static Type *tagged_type;

static Type *type_of(void *object) {
    return (uintptr_t)object & TAG_MASK ? tagged_type : (Type *)(*(uintptr_t *)object & ISA_MASK);
}

static void set_type(void *object, Type *type) { *(uintptr_t *)object = (uintptr_t)type | ISA_FLAGS; }

static void *send(void *receiver, const char *name, void *argument);

// A class gets `+initialize` after its superclass, even if it only inherits the method.
static void initialize(Type *type) {
    if (!type || type->description->is_initialized) return;
    initialize(type->super);
    if (type->description->is_initialized) return;
    type->description->is_initialized = 1;
    mark_initialized(type);
    send(type, "initialize", 0);
}

typedef struct { void *receiver, *selector; } Message;

// The code that answers `message`. Forwarding changes the receiver.
void *rt_dispatch(Message *message, void *on_nil) {
    if (!message->receiver) return on_nil;
    checked(message->receiver, "message to a dead object");
    Type *type = type_of(message->receiver);
    initialize(type->description->is_meta ? message->receiver : type);
    MethodEntry *method = find_method(type, name_of(message->selector));
    if (method) return method->code;
    message->receiver = send(message->receiver, "forwardingTargetForSelector:", message->selector);
    if (!message->receiver) fault("no such method");
    return rt_dispatch(message, on_nil);
}

static void *super_method(Type *super, void *selector) {
    MethodEntry *method = find_method(super, name_of(selector));
    if (!method) fault("no such method");
    return method->code;
}

// The receiver of a message to `super` is the object and a class: the sender's for Apple, its superclass for GNUstep.
typedef struct { void *object; Type *type; } Super;

void *rt_dispatch_to_super(Message *message) {
    Super *super = message->receiver;
    message->receiver = super->object;
    return super_method(super->type->super, message->selector);
}

void *lookup_super(Super *super, void *selector) __asm__("objc_msg_lookup_super");
void *lookup_super(Super *super, void *selector) { return super_method(super->type, selector); }

// Each entry point saves the argument registers, finds the code, and jumps to it. `message` is where the receiver and
// the selector were saved: they come second if the result is returned in memory.
__asm__(".macro EACH_REGISTER move\n"
        "  .set at, 0\n"
        "  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10\n"
        "    \\move movq, %\\register; .set at, at + 8\n"
        "  .endr\n"
        "  .irp number, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    \\move movups, %xmm\\number; .set at, at + 16\n"
        "  .endr\n"
        ".endm\n"
        ".macro SAVE move, register; \\move \\register, at(%rsp); .endm\n"
        ".macro RESTORE move, register; \\move at(%rsp), \\register; .endm\n"
        ".macro ENTRY name, dispatch, message, on_nil=return_zero\n"
        "  .globl \\name; \\name: sub $200, %rsp\n"
        "  EACH_REGISTER SAVE\n"
        "  lea \\message(%rsp), %rdi; lea \\on_nil(%rip), %rsi; call \\dispatch; mov %rax, %r11\n"
        "  EACH_REGISTER RESTORE\n"
        "  add $200, %rsp; jmp *%r11\n"
        ".endm\n"
        ".text\n"
        "return_long_double_zero: fldz\n"
        "return_zero: xor %eax, %eax; xor %edx, %edx; xorps %xmm0, %xmm0; xorps %xmm1, %xmm1; ret\n"
        "ENTRY objc_msgSend, rt_dispatch, 0\n"
        "ENTRY objc_msgSend_fpret, rt_dispatch, 0, return_long_double_zero\n"
        "ENTRY objc_msgSend_stret, rt_dispatch, 8\n"
        "ENTRY objc_msgSendSuper2, rt_dispatch_to_super, 0\n"
        "ENTRY objc_msgSendSuper2_stret, rt_dispatch_to_super, 8\n");

// `argument` is ignored by a method that takes none.
static void *send(void *receiver, const char *name, void *argument) {
    if (!receiver) return 0;
    Message message = {receiver, selector_named(name)};
    void *(*code)(void *, void *, void *) = rt_dispatch(&message, 0);
    return code(message.receiver, message.selector, argument);
}

void objc_send_initialize(Type *type) { initialize(type); }
void *objc_alloc(void *type) { return send(type, "alloc", 0); }
void *objc_alloc_init(void *type) { return send(objc_alloc(type), "init", 0); }
