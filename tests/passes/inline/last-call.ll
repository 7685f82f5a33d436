; The only call of a function gets no bonus if it is about to be copied into several callers.
; RUN: -passes=inline<threshold=5>

declare void @work(i32)

define internal void @large() {
  call void @work(i32 0)
  call void @work(i32 1)
  call void @work(i32 2)
  call void @work(i32 3)
  ret void
}

define internal void @copied() alwaysinline {
  call void @large()
  ret void
}

; CHECK-LABEL: @twice(
; CHECK-NEXT: call void @large()
; CHECK-NEXT: call void @large()
define void @twice() {
  call void @copied()
  call void @copied()
  ret void
}
