; RUN: -passes=tailcallelim

declare void @work()
declare void @borrow(ptr captures(none))
declare void @keep(ptr)
declare i32 @setjmp(ptr) returns_twice

; CHECK-LABEL: @frame(
; CHECK: {{^  call}} void @borrow
; CHECK-NEXT: tail call void @work
; CHECK-NEXT: {{  call}} void @keep
; CHECK-NEXT: {{  call}} void @work
define void @frame() {
  %slot = alloca i32
  call void @borrow(ptr %slot)
  call void @work()
  call void @keep(ptr %slot)
  call void @work()
  ret void
}

; UNCHANGED: @escaped_last_time
define void @escaped_last_time() {
  %slot = alloca i32
  br label %loop
loop:
  call void @work()
  call void @keep(ptr %slot)
  br label %loop
}

; UNCHANGED: @jumps_back
define void @jumps_back(ptr %buffer) {
  %first = call i32 @setjmp(ptr %buffer)
  call void @work()
  ret void
}

; CHECK-LABEL: @factorial(
; CHECK: [[TOTAL:%\d+]] = phi i32 [ 1, %entry ], [ %product, %recur ]
; CHECK-NOT: call
; CHECK: %product = mul i32 %n.tr, [[TOTAL]]
; CHECK-NEXT: br label %tailrecurse
; CHECK: mul i32 [[TOTAL]], %r
define i32 @factorial(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %recur
recur:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %product = mul nsw i32 %n, %rest
  br label %exit
exit:
  %r = phi i32 [ 1, %entry ], [ %product, %recur ]
  ret i32 %r
}
