; The levels honour what forbids an optimization. Each `_plain` twin shows that it is done otherwise.
; RUN: -O2
; RUN: -O3

target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-NOT: @unused_plain
; CHECK: @listed = internal global i32 1
; CHECK-NOT: @unused_plain
@unused_plain = internal global i32 1
@listed = internal global i32 1
@llvm.used = appending global [2 x ptr] [ptr @listed, ptr @listed_function], section "llvm.metadata"

@text = private constant [4 x i8] c"abc\00"
@fixed = constant i32 7
@replaceable = weak constant i32 7

declare i64 @strlen(ptr)
declare double @floor(double)

; CHECK-LABEL: @length_plain(
; CHECK: ret i64 3
define i64 @length_plain() {
  %length = call i64 @strlen(ptr @text)
  ret i64 %length
}

; CHECK-LABEL: @length_no_builtins(
; CHECK: @strlen(
define i64 @length_no_builtins() "no-builtins" {
  %length = call i64 @strlen(ptr @text)
  ret i64 %length
}

; CHECK-LABEL: @length_no_builtin_strlen(
; CHECK: @strlen(
define i64 @length_no_builtin_strlen() "no-builtin-strlen" {
  %length = call i64 @strlen(ptr @text)
  ret i64 %length
}

; CHECK-LABEL: @length_nobuiltin(
; CHECK: @strlen(
define i64 @length_nobuiltin() {
  %length = call i64 @strlen(ptr @text) nobuiltin
  ret i64 %length
}

; CHECK-LABEL: @fill_plain(
; CHECK: @llvm.memset
define void @fill_plain(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %p, i64 %i
  store i8 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @fill_no_builtins(
; CHECK-NOT: memset
; CHECK: store i8 0
; CHECK-NOT: memset
; CHECK: ret void
define void @fill_no_builtins(ptr %p, i64 %n) "no-builtins" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %p, i64 %i
  store i8 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @floor_plain(
; CHECK: ret double 2.0
define double @floor_plain() {
  %whole = call double @floor(double 2.5)
  ret double %whole
}

; CHECK-LABEL: @floor_strictfp(
; CHECK: call double @floor(
define double @floor_strictfp() strictfp {
  %whole = call double @floor(double 2.5) strictfp
  ret double %whole
}

; CHECK-LABEL: @denormal_plain(
; CHECK: ret i1 false
define i1 @denormal_plain() {
  %zero = fcmp oeq double 0x0000000000000001, 0.0
  ret i1 %zero
}

; CHECK-LABEL: @denormal_dynamic(
; CHECK: fcmp oeq
define i1 @denormal_dynamic() "denormal-fp-math"="dynamic,dynamic" {
  %zero = fcmp oeq double 0x0000000000000001, 0.0
  ret i1 %zero
}

; CHECK-LABEL: @denormal_flushed(
; CHECK-NOT: ret i1 false
; CHECK: ret i1
define i1 @denormal_flushed() "denormal-fp-math"="preserve-sign,preserve-sign" {
  %zero = fcmp oeq double 0x0000000000000001, 0.0
  ret i1 %zero
}

; CHECK-LABEL: @store_to_null_plain(
; CHECK-NEXT: unreachable
define void @store_to_null_plain() {
  store i32 1, ptr null
  ret void
}

; CHECK-LABEL: @store_to_null_valid(
; CHECK-NEXT: store i32 1, ptr null
; CHECK-NEXT: ret void
define void @store_to_null_valid() null_pointer_is_valid {
  store i32 1, ptr null
  ret void
}

; CHECK-LABEL: @step_to_null_plain(
; CHECK: icmp eq ptr %p, null
define i1 @step_to_null_plain(ptr %p, i64 %n) {
  %next = getelementptr inbounds i8, ptr %p, i64 %n
  %null = icmp eq ptr %next, null
  ret i1 %null
}

; CHECK-LABEL: @step_to_null_valid(
; CHECK: icmp eq ptr %next, null
define i1 @step_to_null_valid(ptr %p, i64 %n) null_pointer_is_valid {
  %next = getelementptr inbounds i8, ptr %p, i64 %n
  %null = icmp eq ptr %next, null
  ret i1 %null
}

define weak_odr i32 @same_everywhere() {
  ret i32 7
}

define weak i32 @interposable() {
  ret i32 7
}

; CHECK-LABEL: @call_plain(
; CHECK-NEXT: ret i32 7
define i32 @call_plain() {
  %result = call i32 @same_everywhere()
  ret i32 %result
}

; CHECK-LABEL: @call_interposable(
; CHECK-NEXT: call i32 @interposable()
; CHECK-NEXT: ret i32 %result
define i32 @call_interposable() {
  %result = call i32 @interposable()
  ret i32 %result
}

; CHECK-LABEL: @load_plain(
; CHECK-NEXT: ret i32 7
define i32 @load_plain() {
  %value = load i32, ptr @fixed
  ret i32 %value
}

; CHECK-LABEL: @load_interposable(
; CHECK-NEXT: load i32, ptr @replaceable
define i32 @load_interposable() {
  %value = load i32, ptr @replaceable
  ret i32 %value
}

; CHECK-NOT: @unused_function_plain
define internal i32 @unused_function_plain(i32 %ignored) {
  ret i32 1
}

; CHECK: i32 @listed_function(i32 
define internal i32 @listed_function(i32 %ignored) {
  ret i32 1
}
