; RUN: -passes=loop-rotate

; CHECK-LABEL: @fixed(
; CHECK: load i64, ptr %size
; CHECK-NOT: load
; CHECK: ret void
define void @fixed(ptr %size, ptr noalias %data) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %n = load i64, ptr %size
  %has_more = icmp ult i64 %i, %n
  br i1 %has_more, label %body, label %exit
body:
  %element = getelementptr i64, ptr %data, i64 %i
  store i64 %n, ptr %element
  %next = add i64 %i, 1
  br label %test
exit:
  ret void
}

; CHECK-LABEL: @may_change(
; CHECK: load i64, ptr %size
; CHECK: store
; CHECK: load i64, ptr %size
define void @may_change(ptr %size, ptr %data) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %n = load i64, ptr %size
  %has_more = icmp ult i64 %i, %n
  br i1 %has_more, label %body, label %exit
body:
  %element = getelementptr i64, ptr %data, i64 %i
  store i64 0, ptr %element
  %next = add i64 %i, 1
  br label %test
exit:
  ret void
}

; CHECK-LABEL: @on_the_stack(
; CHECK-NOT: load
; CHECK: icmp ult i64 %next, 3
define void @on_the_stack(ptr %data) {
entry:
  %size = alloca i64
  store i64 3, ptr %size
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %n = load i64, ptr %size
  %has_more = icmp ult i64 %i, %n
  br i1 %has_more, label %body, label %exit
body:
  store i64 %i, ptr %data
  %next = add i64 %i, 1
  br label %test
exit:
  ret void
}
