; RUN: -passes=correlated-propagation,loop-unroll-full

; %skip is 0 after the first iteration, so the loop that is left has a fixed stride.
; CHECK-LABEL: @skipping(
; CHECK: getelementptr i32, ptr %begin, i64 %n
; CHECK: phi ptr
; CHECK-NOT: phi i64
; CHECK: ret void
define void @skipping(ptr %begin, i32 %count, i64 %n) {
entry:
  br label %loop
loop:
  %cursor = phi ptr [ %begin, %entry ], [ %next, %body ]
  %skip = phi i64 [ %n, %entry ], [ %still, %body ]
  %i = phi i32 [ 0, %entry ], [ %next_i, %body ]
  %is_plain = icmp eq i64 %skip, 0
  br i1 %is_plain, label %body, label %jump
jump:
  %later = getelementptr i32, ptr %cursor, i64 %skip
  br label %body
body:
  %still = phi i64 [ 0, %jump ], [ %skip, %loop ]
  %item = phi ptr [ %later, %jump ], [ %cursor, %loop ]
  store i32 1, ptr %item
  %next = getelementptr inbounds i32, ptr %item, i64 1
  %next_i = add i32 %i, 1
  %goes_on = icmp ult i32 %next_i, %count
  br i1 %goes_on, label %loop, label %exit
exit:
  ret void
}
