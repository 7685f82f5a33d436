; RUN: -passes=inline
; Each callee fits the threshold of a hot function, but not the ordinary one.

declare void @work()

define void @hot() !prof !0 {
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  ret void
}

define void @never_sampled() !prof !1 {
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  ret void
}

; CHECK-LABEL: define void @caller()
; CHECK-NEXT: call void @never_sampled()
; CHECK-NOT: @hot
; CHECK: ret void
define void @caller() {
  call void @never_sampled()
  call void @hot()
  ret void
}

!0 = !{!"function_entry_count", i64 20000}
!1 = !{!"function_entry_count", i64 -1}
