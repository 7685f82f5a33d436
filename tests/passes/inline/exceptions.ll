; RUN: -passes=inline

declare void @may_throw()
declare void @clean() nounwind
declare i32 @personality(...)
@type = external constant i8

define internal void @inner() personality ptr @personality {
  call void @may_throw()
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @clean()
  resume { ptr, i32 } %exception
}

; CHECK-LABEL: define i32 @catches(
; CHECK: invoke void @may_throw()
; CHECK-NEXT: unwind label %handler
; CHECK: invoke void @may_throw()
; CHECK-NEXT: unwind label %pad
; CHECK: %exception = landingpad
; CHECK-NEXT: cleanup
; CHECK-NEXT: catch ptr @type
; CHECK-NEXT: call void @clean()
; CHECK-NEXT: br label
; CHECK: phi { ptr, i32 } [ %caught, %handler ], [ %exception, %pad ]
define i32 @catches() personality ptr @personality {
entry:
  invoke void @inner() to label %done unwind label %handler
done:
  ret i32 0
handler:
  %stage = phi i32 [ 1, %entry ]
  %caught = landingpad { ptr, i32 } catch ptr @type
  %selector = extractvalue { ptr, i32 } %caught, 1
  %sum = add i32 %stage, %selector
  ret i32 %sum
}

; CHECK-LABEL: define void @gains_a_personality() personality ptr @personality
; CHECK: resume
define void @gains_a_personality() {
  call void @inner()
  ret void
}
