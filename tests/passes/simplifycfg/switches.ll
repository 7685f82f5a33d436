; RUN: -passes=simplifycfg

declare void @use(i32)

; CHECK-LABEL: @chain(
; CHECK: switch i32 %x, label %other [
; CHECK-NEXT: i32 1, label %one
; CHECK-NEXT: i32 5, label %two
; CHECK-NEXT: i32 9, label %two
; CHECK-NEXT: ]
define void @chain(i32 %x) {
  %a = icmp eq i32 %x, 1
  br i1 %a, label %one, label %next
next:
  %b = icmp ne i32 %x, 5
  %c = icmp ne i32 %x, 9
  %neither = select i1 %b, i1 %c, i1 false
  br i1 %neither, label %other, label %two
one:
  call void @use(i32 1)
  ret void
two:
  call void @use(i32 2)
  ret void
other:
  ret void
}

; CHECK-LABEL: @impossible_and_consecutive(
; CHECK: [[OFFSET:%\w+]] = add i32 %low, -2
; CHECK-NEXT: icmp ult i32 [[OFFSET]], 3
; CHECK-NOT: @use(i32 2)
define void @impossible_and_consecutive(i32 %x) {
  %low = and i32 %x, 7
  switch i32 %low, label %other [ i32 3, label %one  i32 2, label %one  i32 4, label %one  i32 8, label %two ]
one:
  call void @use(i32 1)
  ret void
two:
  call void @use(i32 2)
  ret void
other:
  ret void
}

; CHECK-LABEL: @exhaustive(
; CHECK: icmp eq i32 %bit, 0
; CHECK-NOT: @use(i32 2)
define void @exhaustive(i1 %c) {
  %bit = zext i1 %c to i32
  switch i32 %bit, label %other [ i32 0, label %zero  i32 1, label %one ]
zero:
  ret void
one:
  call void @use(i32 1)
  ret void
other:
  call void @use(i32 2)
  ret void
}

; CHECK-LABEL: @two_values(
; CHECK: [[NINE:%\w+]] = icmp eq i32 %x, 9
; CHECK-NEXT: [[REST:%\w+]] = select i1 [[NINE]], i32 20, i32 %y
; CHECK-NEXT: [[ONE:%\w+]] = icmp eq i32 %x, 1
; CHECK-NEXT: select i1 [[ONE]], i32 10, i32 [[REST]]
define i32 @two_values(i32 %x, i32 %y) {
entry:
  switch i32 %x, label %join [ i32 1, label %one  i32 9, label %nine ]
one:
  br label %join
nine:
  br label %join
join:
  %r = phi i32 [ %y, %entry ], [ 10, %one ], [ 20, %nine ]
  ret i32 %r
}
