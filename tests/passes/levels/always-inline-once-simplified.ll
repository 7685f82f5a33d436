; RUN: -O2

declare void @work(i32)

define internal void @count_down(i32 %n) alwaysinline {
entry:
  %is_last = icmp eq i32 %n, 0
  br i1 %is_last, label %done, label %again
again:
  call void @work(i32 %n)
  %fewer = sub i32 %n, 1
  call void @count_down(i32 %fewer)
  br label %done
done:
  ret void
}

define internal void @ignores_arguments(i32 %n, ...) alwaysinline {
  %list = alloca [24 x i8]
  call void @llvm.va_start(ptr %list)
  call void @llvm.va_end(ptr %list)
  call void @work(i32 %n)
  ret void
}

define internal void @trace(i64 %place) alwaysinline {
  ret void
}

define internal void @ignores_label(i32 %n) alwaysinline {
entry:
  br label %here
here:
  call void @trace(i64 ptrtoint (ptr blockaddress(@ignores_label, %here) to i64))
  call void @work(i32 %n)
  ret void
}

; CHECK-LABEL: define void @takes_all(
; CHECK-NOT: @count_down
; CHECK-NOT: @ignores_
; CHECK: ret void
define void @takes_all(i32 %n) {
  call void @count_down(i32 %n)
  call void (i32, ...) @ignores_arguments(i32 %n, i32 1)
  call void @ignores_label(i32 %n)
  ret void
}

define void @reports_label() alwaysinline {
entry:
  br label %here
here:
  call void @work(i32 ptrtoint (ptr blockaddress(@reports_label, %here) to i32))
  ret void
}

; CHECK-LABEL: define void @label_is_used(
; CHECK-NEXT: call void @reports_label()
define void @label_is_used() {
  call void @reports_label()
  ret void
}
