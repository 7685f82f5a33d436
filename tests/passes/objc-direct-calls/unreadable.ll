; A class in an unknown form, here with Swift's tag on its data, might subclass any other.
; RUN: -passes=print<objc-classes> -objc-closed-world
; CHECK: unreadable: @Swift.entry
; CHECK: class A : NSObject
; CHECK-NEXT: open: methods may be replaced, as @Swift.entry cannot be read

target triple = "arm64-apple-macosx14.0.0"

%ro = type { i32, i32, i32, ptr, ptr, ptr, ptr, ptr, ptr, ptr }
@OBJC_CLASS_$_NSObject = external global ptr

@name.A = private constant [2 x i8] c"A\00"
@A.meta_ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null }
@A.ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null }
@OBJC_METACLASS_$_A = global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @A.meta_ro]
@OBJC_CLASS_$_A = global [5 x ptr] [ptr @OBJC_METACLASS_$_A, ptr @OBJC_CLASS_$_NSObject, ptr null, ptr null, ptr @A.ro]
@A.entry = global [1 x ptr] [ptr @OBJC_CLASS_$_A], section "__DATA,__objc_classlist"

@Swift = global [5 x ptr] [ptr null, ptr @OBJC_CLASS_$_A, ptr null, ptr null, ptr getelementptr (i8, ptr @A.ro, i64 2)]
@Swift.entry = global [1 x ptr] [ptr @Swift], section "__DATA,__objc_classlist"
