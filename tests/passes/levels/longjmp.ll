; RUN: -O2
; RUN: -passes=sroa,licm,gvn,dse,tailcallelim

; A call may `longjmp` back to an earlier `setjmp`, where memory that never escaped is read again.

@shared = global ptr null
@buffer = global [32 x ptr] zeroinitializer
declare noalias ptr @malloc(i64)
declare i32 @setjmp(ptr) returns_twice
declare i32 @llvm.eh.sjlj.setjmp(ptr)
declare void @may_jump() nounwind

; CHECK-LABEL: @builtin_setjmp(
; CHECK-NOT: tail call
; CHECK: @llvm.eh.sjlj.setjmp(
; CHECK: store i32 2, ptr %cell
; CHECK-NEXT: call void @may_jump()
; CHECK: load i32, ptr %cell
define i32 @builtin_setjmp() {
  %cell = call ptr @malloc(i64 4)
  store i32 1, ptr %cell
  %again = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
  %first = icmp eq i32 %again, 0
  br i1 %first, label %work, label %handler
work:
  store i32 2, ptr %cell
  call void @may_jump()
  store i32 3, ptr %cell
  ret i32 0
handler:
  %stage = load i32, ptr %cell
  ret i32 %stage
}

; CHECK-LABEL: @counter_in_loop(
; CHECK: store i32 %next, ptr %cell
; CHECK-NEXT: call void @may_jump()
define i32 @counter_in_loop(i32 %n) {
entry:
  %cell = call ptr @malloc(i64 4)
  store i32 0, ptr %cell
  %again = call i32 @setjmp(ptr @buffer)
  %first = icmp eq i32 %again, 0
  br i1 %first, label %loop, label %done
loop:
  %count = load i32, ptr %cell
  %next = mul i32 %count, 3
  store i32 %next, ptr %cell
  call void @may_jump()
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = load i32, ptr %cell
  ret i32 %result
}

; The block escapes last in the function, but before the handler runs.
; CHECK-LABEL: @escapes_before_second_return(
; CHECK: store i32 1, ptr %cell
; CHECK-NEXT: call void @may_jump()
; CHECK-NEXT: load i32, ptr %cell
define i32 @escapes_before_second_return() {
  %cell = call ptr @malloc(i64 4)
  %again = call i32 @setjmp(ptr @buffer)
  store i32 1, ptr %cell
  call void @may_jump()
  %value = load i32, ptr %cell
  store ptr %cell, ptr @shared
  call void @may_jump()
  ret i32 %value
}

; CHECK-LABEL: @block_from_alloca(
; CHECK: store i32 2, ptr %block
; CHECK: load i32, ptr %block
define i32 @block_from_alloca() {
  %block = alloca i8, i64 4, align 16
  store i32 1, ptr %block
  %again = call i32 @setjmp(ptr @buffer)
  %first = icmp eq i32 %again, 0
  br i1 %first, label %work, label %handler
work:
  store i32 2, ptr %block
  call void @may_jump()
  ret i32 0
handler:
  %stage = load i32, ptr %block
  ret i32 %stage
}
