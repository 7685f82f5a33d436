; RUN: -passes=inline

declare i32 @next(i32)
declare i32 @personality(...)

define internal i32 @step(i32 %x) alwaysinline {
  %is_done = icmp eq i32 %x, 0
  br i1 %is_done, label %done, label %more
more:
  %result = musttail call i32 @next(i32 %x)
  ret i32 %result
done:
  ret i32 7
}

; CHECK-LABEL: define i32 @keeps_it(
; CHECK: %result = musttail call i32 @next(i32 %x)
; CHECK-NEXT: ret i32 %result
; CHECK: ret i32 7
define i32 @keeps_it(i32 %x) {
  %stepped = musttail call i32 @step(i32 %x)
  ret i32 %stepped
}

; CHECK-LABEL: define i32 @goes_on(
; CHECK: %result = call i32 @next(i32 %x)
; CHECK: [[STEPPED:%.+]] = phi i32
; CHECK-NEXT: add i32 [[STEPPED]], 1
define i32 @goes_on(i32 %x) {
  %stepped = call i32 @step(i32 %x)
  %sum = add i32 %stepped, 1
  ret i32 %sum
}

; CHECK-LABEL: define i32 @catches(
; CHECK: %result = invoke i32 @next(i32 %x)
; CHECK-NEXT: unwind label %handler
define i32 @catches(i32 %x) personality ptr @personality {
  %stepped = invoke i32 @step(i32 %x) to label %normal unwind label %handler
normal:
  ret i32 %stepped
handler:
  %exception = landingpad ptr cleanup
  ret i32 0
}

define internal i32 @with_frame(i32 %x) alwaysinline {
  %slot = alloca i32
  %array = alloca i32, i32 %x
  store volatile ptr %slot, ptr %array
  %result = musttail call i32 @next(i32 %x)
  ret i32 %result
}

; Nothing may come between the call and the return, not even the end of the callee's frame.
; CHECK-LABEL: define i32 @leaves_frame(
; CHECK: %result = musttail call i32 @next(i32 %x)
; CHECK-NEXT: ret i32 %result
define i32 @leaves_frame(i32 %x) {
  %stepped = musttail call i32 @with_frame(i32 %x)
  ret i32 %stepped
}

define void @thunk(ptr %target, ...) alwaysinline {
  musttail call void (ptr, ...) %target(ptr %target, ...)
  ret void
}

; UNCHANGED: @forwards
define void @forwards(ptr %target) {
  call void (ptr, ...) @thunk(ptr %target, i32 1)
  ret void
}
