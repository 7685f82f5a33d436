; RUN: -passes=lcssa

; CHECK-LABEL: @used_after(
; CHECK: %next.lcssa = phi i64 [ %next, %loop ]
; CHECK-NEXT: ret i64 %next.lcssa
define i64 @used_after(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %next
}

; UNCHANGED: @unused_after
define void @unused_after(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
