; RUN: -passes=simplifycfg<hoist-common-insts;sink-common-insts>

declare void @use(i32)
declare void @barrier() convergent

; CHECK-LABEL: @both_ends(
; CHECK-NEXT: %a = load i32, ptr %p
; CHECK-NEXT: %b = add i32 %a, 1
; CHECK-NEXT: [[CHOICE:%\w+]] = select i1 %c, i32 %b, i32 5
; CHECK-NEXT: call void @use(i32 [[CHOICE]])
; CHECK-NEXT: ret void
define void @both_ends(i1 %c, ptr %p) {
  br i1 %c, label %yes, label %no
yes:
  %a = load i32, ptr %p
  %b = add nsw i32 %a, 1
  call void @use(i32 %b)
  br label %join
no:
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  call void @use(i32 5)
  br label %join
join:
  ret void
}

; UNCHANGED: @convergent
define void @convergent(i1 %c) convergent {
  br i1 %c, label %yes, label %no
yes:
  call void @barrier()
  br label %join
no:
  call void @barrier()
  br label %join
join:
  ret void
}
