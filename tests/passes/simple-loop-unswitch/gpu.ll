; RUN: -passes=simple-loop-unswitch<nontrivial> -mtriple=nvptx64-nvidia-cuda
; RUN: -passes=simple-loop-unswitch<nontrivial> -mtriple=amdgcn-amd-amdhsa

; CHECK: store volatile i32 1
; CHECK-NOT: store volatile i32 1
define void @divergent(ptr %out, i1 %is_leader, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %is_leader, label %lead, label %latch
lead:
  store volatile i32 0, ptr %out
  br label %latch
latch:
  store volatile i32 1, ptr %out
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
