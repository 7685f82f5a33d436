; `llvm.is.constant` of a variable's contents answers as in clang's pipeline.
; RUN: -O1
; RUN: -O2
target triple = "x86_64-unknown-linux-gnu"

@buffer = internal global [13 x i8] c"might change\00"
@named = internal global i32 5
@passed = internal global i32 6

declare i64 @strlen(ptr)

; CHECK-LABEL: @taken_by_a_call(
; CHECK: ret i64 -1
define i64 @taken_by_a_call() {
  %first = load i8, ptr @buffer
  %is_constant = call i1 @llvm.is.constant.i8(i8 %first)
  br i1 %is_constant, label %known, label %unknown
known:
  %length = call i64 @strlen(ptr @buffer)
  ret i64 %length
unknown:
  ret i64 -1
}

; CHECK-LABEL: @only_loaded(
; CHECK: ret i1 true
define i1 @only_loaded() {
  %value = load i32, ptr @named
  %is_constant = call i1 @llvm.is.constant.i32(i32 %value)
  ret i1 %is_constant
}

define linkonce_odr i1 @ask(ptr %address) {
  %value = load i32, ptr %address
  %is_constant = call i1 @llvm.is.constant.i32(i32 %value)
  ret i1 %is_constant
}

; CHECK-LABEL: @after_inlining(
; CHECK: ret i1 true
define i1 @after_inlining() {
  %is_constant = call i1 @ask(ptr @passed)
  ret i1 %is_constant
}
