; RUN: -passes=inline<early> -pass-remarks-missed=inline
; Only what adds no code is inlined. A later walk weighs the rest, so no remark calls that missed.

; CHECK-NOT: not inlined
; CHECK-NOT: @trivial
; CHECK-NOT: @once
; CHECK: define internal void @twice()
declare void @work(i32)

define internal i32 @trivial(ptr %p) {
  %value = load i32, ptr %p
  ret i32 %value
}

define internal void @once() {
  call void @work(i32 0)
  call void @work(i32 1)
  call void @work(i32 2)
  call void @work(i32 3)
  ret void
}

define internal void @twice() inlinehint {
  call void @work(i32 0)
  call void @work(i32 1)
  call void @work(i32 2)
  call void @work(i32 3)
  ret void
}

; CHECK: define i32 @caller(
; CHECK-NOT: @trivial
; CHECK: call void @work(i32 3)
; CHECK-NEXT: call void @twice()
; CHECK-NEXT: call void @twice()
; CHECK-NOT: @trivial
define i32 @caller(ptr %p) {
  %before = call i32 @trivial(ptr %p)
  call void @once()
  call void @twice()
  call void @twice()
  %after = call i32 @trivial(ptr %p)
  %sum = add i32 %before, %after
  ret i32 %sum
}
