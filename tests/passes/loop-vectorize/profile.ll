; RUN: -passes=loop-vectorize
; A loop that a profile shows to be cold or short stays as it is. A new loop gets weights of its own.

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @cold(
; CHECK-NOT: x i32>
define void @cold(ptr %p, i64 %n) !prof !{!"function_entry_count", i64 0} {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 7, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done, !prof !{!"branch_weights", i32 399, i32 1}
done:
  ret void
}

; CHECK-LABEL: @short(
; CHECK-NOT: x i32>
define void @short(ptr %p, i64 %n) !prof !{!"function_entry_count", i64 5000} {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 7, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done, !prof !{!"branch_weights", i32 1, i32 1}
done:
  ret void
}

; CHECK-LABEL: @long(
; CHECK: x i32>
; CHECK: !prof ![[WEIGHTS:[0-9]+]]
; CHECK: ![[WEIGHTS]] = !{!"branch_weights", i32 49, i32 1}
define void @long(ptr %p, i64 %n) !prof !{!"function_entry_count", i64 5000} {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 7, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done, !prof !{!"branch_weights", i32 399, i32 1}
done:
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"ProfileSummary", !{!1, !2}}
!1 = !{!"ProfileFormat", !"InstrProf"}
!2 = !{!"DetailedSummary", !{!{i32 990000, i64 1000, i32 2}, !{i32 999999, i64 2, i32 9}}}
