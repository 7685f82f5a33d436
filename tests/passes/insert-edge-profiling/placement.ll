; RUN: -passes=insert-edge-profiling
; UNCHANGED: @opted_out

; CHECK: @llvm.global_dtors = appending global [2 x
; CHECK-SAME: ptr @opted_out
; CHECK-SAME: i32 0, ptr @__planish_profile_write
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @opted_out, ptr null }]

; A diamond needs one counter besides the entry's, which comes after the stack slots.
; CHECK-LABEL: define i32 @diamond(i1 %c) #0
; CHECK-NEXT: entry:
; CHECK-NEXT: alloca
; CHECK: atomicrmw add
; CHECK-SAME: monotonic
; CHECK: atomicrmw add
; CHECK-NOT: atomicrmw
; CHECK: ret i32
define i32 @diamond(i1 %c) speculatable memory(none) {
entry:
  %slot = alloca i32
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  %x = phi i32 [ 1, %left ], [ 2, %right ]
  ret i32 %x
}

; CHECK-LABEL: define i32 @forward
; CHECK: musttail call i32 @diamond(i1 %c) #0
; CHECK-NEXT: ret
define i32 @forward(i1 %c) {
  %x = musttail call i32 @diamond(i1 %c) memory(none)
  ret i32 %x
}

; CHECK-LABEL: define void @funclets
; CHECK: dispatch:
; CHECK-NEXT: catchswitch
; CHECK: catchpad
; CHECK: atomicrmw
; CHECK: cleanup:
; CHECK-NEXT: phi i64
; CHECK: cleanuppad
; CHECK: atomicrmw
define void @funclets() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @opted_out() to label %next unwind label %dispatch
next:
  invoke void @opted_out() to label %last unwind label %dispatch
last:
  invoke void @opted_out() to label %done unwind label %cleanup
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %done
cleanup:
  %final = cleanuppad within none []
  cleanupret from %final unwind to caller
done:
  ret void
}

define void @opted_out() noprofile {
  ret void
}

; The program's own function makes way for the C library's.
; CHECK-LABEL: define internal void @fopen.local
define internal void @fopen() {
  ret void
}

declare i32 @__CxxFrameHandler3(...)

; CHECK: declare ptr @fopen(ptr, ptr)
; CHECK: attributes #0 = { memory(readwrite, argmem: none, inaccessiblemem: none
