// GCC's header has `id` in places where ARC allows no object.
#include <objc/objc.h>
#define id struct objc_object *
#include_next <objc/runtime.h>
#undef id
