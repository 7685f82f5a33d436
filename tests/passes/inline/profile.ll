; RUN: -passes=inline -inline-threshold=20
; With a profile's summary, the count of a call's block sets its threshold.

declare void @work()

define void @medium() {
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  ret void
}

define void @wrapper(i1 %c) !prof !13 {
  br i1 %c, label %call, label %done, !prof !12
call:
  call void @medium()
  br label %done
done:
  ret void
}

; The copy of the call in @wrapper runs once in this function, although the call that it comes from is hot.
; CHECK-LABEL: define void @caller(
; CHECK: hot:
; CHECK-NEXT: call void @work()
; CHECK-NOT: @wrapper
; CHECK: call void @medium()
; CHECK: warm:
; CHECK-NEXT: call void @medium()
define void @caller(i1 %c, i1 %d) !prof !10 {
  br i1 %c, label %hot, label %warm, !prof !11
hot:
  call void @medium()
  call void @wrapper(i1 %d)
  ret void
warm:
  call void @medium()
  ret void
}

define void @buffered() {
  %buffer = alloca [16384 x i8]
  call void @work() [ "buffer"(ptr %buffer) ]
  ret void
}

; It may be entered again through @work, and each level would then pay for the buffer.
; CHECK-LABEL: define void @interpreter(
; CHECK-NEXT: call void @buffered()
define void @interpreter() !prof !10 {
  call void @buffered()
  call void @work()
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"ProfileSummary", !{!1, !2}}
!1 = !{!"ProfileFormat", !"InstrProf"}
!2 = !{!"DetailedSummary", !{!{i32 990000, i64 1000, i32 2}, !{i32 999999, i64 2, i32 9}}}
!10 = !{!"function_entry_count", i64 5100}
!11 = !{!"branch_weights", i32 5000, i32 100}
!12 = !{!"branch_weights", i32 1, i32 5000}
!13 = !{!"function_entry_count", i64 5001}
