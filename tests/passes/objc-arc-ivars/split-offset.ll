; Clang turns a switch over adjacent variables into arithmetic, and adds its constant part in a second step.
; RUN: -passes=objc-arc-ivars -objc-closed-world -pass-remarks-missed=objc-arc-ivars

target triple = "arm64-apple-macosx14.0.0"

; CHECK: A.far is not set once: @put writes it

; A write to a buffer is none to the variable.
define void @fill(ptr %buffer, i64 %index) {
  %start = getelementptr i8, ptr %buffer, i64 %index
  %byte = getelementptr i8, ptr %start, i64 8
  store i8 0, ptr %byte
  ret void
}

define void @put(ptr %object, i64 %case, ptr %new) {
  %scaled = shl i64 %case, 3
  %start = getelementptr i8, ptr %object, i64 %scaled
  %slot = getelementptr i8, ptr %start, i64 8
  %old = load ptr, ptr %slot
  store ptr %new, ptr %slot
  call void @llvm.objc.release(ptr %old)
  ret void
}

%data = type { i32, i32, i32, ptr, ptr, ptr, ptr, ptr, ptr, ptr }
%ivar = type { ptr, ptr, ptr, i32, i32 }

@"OBJC_CLASS_$_NSObject" = external global ptr
@object = private constant [2 x i8] c"@\00"
@all_strong = private constant [2 x i8] c"\0F\00"
@name.A = private constant [2 x i8] c"A\00"
@name.far = private constant [4 x i8] c"far\00"
@far = internal constant i32 24
@A.ivars = internal global { i32, i32, [1 x %ivar] } { i32 32, i32 1, [1 x %ivar] [
  %ivar { ptr @far, ptr @name.far, ptr @object, i32 3, i32 8 }] }
@A.data = internal global %data { i32 0, i32 8, i32 0, ptr @all_strong, ptr @name.A, ptr null, ptr null, ptr @A.ivars, ptr null, ptr null }
@A.meta.data = internal global %data { i32 1, i32 40, i32 40, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null }
@A.meta = internal global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @A.meta.data]
@A = internal global [5 x ptr] [ptr @A.meta, ptr @"OBJC_CLASS_$_NSObject", ptr null, ptr null, ptr @A.data]
@A.entry = private global [1 x ptr] [ptr @A], section "__DATA,__objc_classlist,regular,no_dead_strip"
