; RUN: -passes=reg2mem

; Both phis are read before either is written.
; CHECK-LABEL: @swap(
; CHECK-NOT: phi
; CHECK: loop:
; CHECK-NEXT: %a = load i32, ptr %a.reg2mem
; CHECK: %b = load i32, ptr %b.reg2mem
; CHECK: loop.loop_crit_edge:
; CHECK-NEXT: %b.reload = load
; CHECK-NEXT: store i32 %b.reload, ptr %a.reg2mem,
define i32 @swap(i1 %c) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 2, %entry ], [ %a, %loop ]
  br i1 %c, label %loop, label %out
out:
  ret i32 %a
}

; CHECK-LABEL: @invoked(
; CHECK: entry.ok_crit_edge:
; CHECK-NEXT: store i32 %x, ptr %x.reg2mem
; CHECK-NOT: phi
define i32 @invoked() personality ptr null {
entry:
  %x = invoke i32 @swap(i1 true) to label %ok unwind label %pad
ok:
  %y = phi i32 [ %x, %entry ]
  ret i32 %y
pad:
  %caught = landingpad ptr cleanup
  br label %again
again:
  resume ptr %caught
}

; Tokens cannot be stored, and nothing can be put beside a catchswitch.
; CHECK-LABEL: @funclets(
; UNCHANGED: @funclets
define void @funclets() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @use(i32 0) to label %out unwind label %dispatch
dispatch:
  %state = phi i32 [ 1, %entry ]
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @use(i32 %state) [ "funclet"(token %pad) ]
  catchret from %pad to label %after
after:
  ret void
out:
  ret void
}

; UNCHANGED: @marked_slot
define void @marked_slot() {
  br label %late
late:
  %slot = alloca i32
  br label %marked
marked:
  call void @llvm.lifetime.start.p0(ptr %slot)
  ret void
}

declare void @use(i32)
declare i32 @__CxxFrameHandler3(...)
