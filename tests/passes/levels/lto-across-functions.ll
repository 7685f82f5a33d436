; RUN: -passes=internalize<preserve-gv=main>,lto<O2>
; RUN: -passes=internalize<preserve-gv=main>,lto<Oz>

; No caller asks for the third format, and only inlining shows that tracing stays off.
; CHECK-NOT: {{@third_format|@trace|@equal_once_simplified|%unused}}
; CHECK: define internal void @compared(
; CHECK: define internal void @compared_too(
@tracing = global i32 0
declare void @first_format()
declare void @second_format()
declare void @third_format()
declare void @trace()
declare void @print(i32)
declare void @compare(ptr, ptr)

define void @set(ptr %flag, i32 %value) {
  store i32 %value, ptr %flag
  ret void
}

define void @read(i32 noundef %format) noinline {
  switch i32 %format, label %done [ i32 1, label %first  i32 2, label %second  i32 3, label %third ]
first:
  call void @first_format()
  br label %done
second:
  call void @second_format()
  br label %done
third:
  call void @third_format()
  br label %done
done:
  ret void
}

define void @kept(i32 %x) noinline {
  %twice = shl i32 %x, 1
  call void @print(i32 %twice)
  ret void
}

define void @equal_once_simplified(i32 %x, i32 %unused) noinline {
  %twice = mul i32 %x, 2
  call void @print(i32 %twice)
  ret void
}

define void @compared() {
  ret void
}

define void @compared_too() {
  ret void
}

; CHECK-LABEL: define void @main(
; CHECK-NOT: @trace
; CHECK: call fastcc void @kept(
; CHECK: call fastcc void @kept(
; CHECK-NOT: @trace
define void @main(i32 %x, ptr %other) {
  call void @set(ptr @tracing, i32 0)
  call void @set(ptr %other, i32 %x)
  call void @read(i32 1)
  call void @read(i32 2)
  call void @kept(i32 %x)
  call void @equal_once_simplified(i32 %x, i32 %x)
  call void @compare(ptr @compared, ptr @compared_too)
  %flag = load i32, ptr @tracing
  %is_on = icmp ne i32 %flag, 0
  br i1 %is_on, label %on, label %off
on:
  call void @trace()
  br label %off
off:
  ret void
}
