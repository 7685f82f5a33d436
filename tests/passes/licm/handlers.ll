; RUN: -passes=licm

; An exception that no clause matches leaves the function without running the pad, so a store cannot wait for it.

@int = external constant ptr
declare i32 @personality(...)
; It cannot leave by `longjmp`, which would skip even a cleanup.
declare void @may_throw() willreturn nosync

; CHECK-LABEL: define void @catches_one_type(
; CHECK: store i32 %next, ptr %count
; CHECK-NEXT: invoke void @may_throw()
define void @catches_one_type(ptr noalias %count) personality ptr @personality {
entry:
  br label %loop
loop:
  %old = load i32, ptr %count
  %next = add i32 %old, 1
  store i32 %next, ptr %count
  invoke void @may_throw() to label %loop unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr @int
  ret void
}

; CHECK-LABEL: define void @cleans_up(
; CHECK-NOT: store
; CHECK: landingpad
; CHECK: store i32 %next, ptr %count
define void @cleans_up(ptr noalias %count) personality ptr @personality {
entry:
  br label %loop
loop:
  %old = load i32, ptr %count
  %next = add i32 %old, 1
  store i32 %next, ptr %count
  invoke void @may_throw() to label %loop unwind label %pad
pad:
  %passing = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %passing
}
