; RUN: -passes=jump-threading<from-joins>

declare void @use(i32)

; CHECK-LABEL: @join(
; CHECK-NOT: phi
; CHECK: ret void
define void @join(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @use(i32 1)
  br label %join
right:
  call void @use(i32 2)
  br label %join
join:
  %flag = phi i1 [ true, %left ], [ false, %right ]
  br i1 %flag, label %yes, label %no
yes:
  call void @use(i32 3)
  br label %no
no:
  ret void
}

; UNCHANGED: @one_way_in
define void @one_way_in(i32 %x) {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %next, label %done
next:
  %fits = icmp ult i32 %x, 20
  br i1 %fits, label %call, label %done
call:
  call void @use(i32 %x)
  br label %done
done:
  ret void
}
