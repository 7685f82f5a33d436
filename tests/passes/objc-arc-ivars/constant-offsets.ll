; On Apple's ABI, clang writes the offset itself in the code of a class whose whole layout it knows.
; RUN: -passes=objc-arc-ivars -objc-closed-world -pass-remarks-missed=objc-arc-ivars

target triple = "arm64-apple-macosx14.0.0"

; CHECK: A.second is not set once: @other writes it in another object
define internal ptr @A.init(ptr %self, ptr %cmd, ptr %value) {
  %first = getelementptr i8, ptr %self, i64 8
  call void @llvm.objc.storeStrong(ptr %first, ptr %value)
  ret ptr %self
}

; CHECK-LABEL: @A.read(
; CHECK: %first = load {{.*}} !objc.set_once
; CHECK-NOT: !objc.set_once
; CHECK: ret void
define internal void @A.read(ptr %self, ptr %cmd, ptr %unknown) {
  %first.slot = getelementptr i8, ptr %self, i64 8
  %first = load ptr, ptr %first.slot
  %second.slot = getelementptr i8, ptr %self, i64 16
  %second = load ptr, ptr %second.slot
  %field.slot = getelementptr i8, ptr %unknown, i64 8
  %field = load ptr, ptr %field.slot
  ret void
}

define void @other(ptr %unknown) {
  %slot = getelementptr i8, ptr %unknown, i64 16
  store ptr null, ptr %slot
  %local = alloca [2 x ptr]
  %field = getelementptr i8, ptr %local, i64 8
  store ptr null, ptr %field
  ret void
}

%data = type { i32, i32, i32, ptr, ptr, ptr, ptr, ptr, ptr, ptr }
%ivar = type { ptr, ptr, ptr, i32, i32 }

@"OBJC_CLASS_$_NSObject" = external global ptr
@name.A = private constant [2 x i8] c"A\00"
@name.init = private constant [5 x i8] c"init\00"
@name.read = private constant [5 x i8] c"read\00"
@name.first = private constant [6 x i8] c"first\00"
@name.second = private constant [7 x i8] c"second\00"
@object = private constant [2 x i8] c"@\00"
@two_strong = private constant [2 x i8] c"\02\00"
@first = internal constant i32 8
@second = internal constant i32 16
@ivars = internal global { i32, i32, [2 x %ivar] } { i32 32, i32 2, [2 x %ivar] [
  %ivar { ptr @first, ptr @name.first, ptr @object, i32 3, i32 8 },
  %ivar { ptr @second, ptr @name.second, ptr @object, i32 3, i32 8 }] }
@methods = internal global { i32, i32, [2 x [3 x ptr]] } { i32 24, i32 2, [2 x [3 x ptr]] [
  [3 x ptr] [ptr @name.init, ptr @object, ptr @A.init],
  [3 x ptr] [ptr @name.read, ptr @object, ptr @A.read]] }
@A.data = internal global %data { i32 0, i32 8, i32 24, ptr @two_strong, ptr @name.A, ptr @methods, ptr null, ptr @ivars, ptr null, ptr null }
@A.meta.data = internal global %data { i32 1, i32 40, i32 40, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null }
@"OBJC_METACLASS_$_A" = internal global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @A.meta.data]
@"OBJC_CLASS_$_A" = internal global [5 x ptr] [ptr @"OBJC_METACLASS_$_A", ptr @"OBJC_CLASS_$_NSObject", ptr null, ptr null, ptr @A.data]
@classes = private global [1 x ptr] [ptr @"OBJC_CLASS_$_A"], section "__DATA,__objc_classlist,regular,no_dead_strip"
