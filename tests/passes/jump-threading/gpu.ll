; The threads of a warp must meet at %join before the barrier.
; RUN: -passes=jump-threading
target triple = "nvptx64-nvidia-cuda"

; UNCHANGED: @tile
define ptx_kernel void @tile(ptr %table, ptr %out) convergent {
entry:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %leader = icmp eq i32 %lane, 0
  br i1 %leader, label %lead, label %follow
lead:
  store volatile i32 1, ptr %table
  br label %join
follow:
  %loaded = load volatile i32, ptr %table
  br label %join
join:
  %work = phi i32 [ 4, %lead ], [ %loaded, %follow ]
  store volatile i32 %work, ptr %out
  %busy = icmp sgt i32 %work, 0
  br i1 %busy, label %wait, label %exit
wait:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %exit
exit:
  ret void
}
