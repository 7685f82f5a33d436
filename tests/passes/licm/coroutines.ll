; RUN: -passes=licm

declare i8 @llvm.coro.suspend(token, i1)

; Once it has suspended, the frame that holds %slot may be gone.
; CHECK-LABEL: @no_store_after_suspending(
; CHECK: loop:
; CHECK: store i32 %next, ptr %slot
; CHECK-NEXT: @llvm.coro.suspend(
; CHECK: suspended:
; CHECK-NEXT: ret i32 0
define i32 @no_store_after_suspending() presplitcoroutine {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %loop
loop:
  %count = load i32, ptr %slot
  %next = add i32 %count, 1
  store i32 %next, ptr %slot
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %suspended [
    i8 0, label %loop
    i8 1, label %destroyed
  ]
suspended:
  ret i32 0
destroyed:
  %last = load i32, ptr %slot
  ret i32 %last
}
