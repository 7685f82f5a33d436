; RUN: -passes=loop-rotate

; The header's store moves to the end of the iteration before, so the load after it now depends on that iteration.
; CHECK-LABEL: @header_feeds_body(
; CHECK: body:
; CHECK: load i32, {{.*}} !llvm.access.group
; CHECK: store i32 1, ptr {{[^!]*$}}
; CHECK: br i1 {{.*}} !llvm.loop
define void @header_feeds_body(ptr %a, ptr %b, ptr %c, i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %written = getelementptr i32, ptr %a, i64 %i
  store i32 1, ptr %written, !llvm.access.group !2
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %read = getelementptr i32, ptr %b, i64 %i
  %value = load i32, ptr %read, !llvm.access.group !2
  store i32 %value, ptr %c
  %next = add i64 %i, 1
  br label %head, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.parallel_accesses", !2}
!2 = distinct !{}
