; RUN: -passes=cgscc(inline<threshold=5>)

define void @show(i32 %number) noinline {
  ret void
}

define void @each(ptr %callback) minsize {
  call void %callback(i32 0)
  call void %callback(i32 1)
  call void %callback(i32 2)
  call void %callback(i32 3)
  call void %callback(i32 4)
  call void %callback(i32 5)
  call void %callback(i32 6)
  call void %callback(i32 7)
  call void %callback(i32 8)
  call void %callback(i32 9)
  call void %callback(i32 10)
  call void %callback(i32 11)
  call void %callback(i32 12)
  call void %callback(i32 13)
  call void %callback(i32 14)
  call void %callback(i32 15)
  call void %callback(i32 16)
  call void %callback(i32 17)
  call void %callback(i32 18)
  call void %callback(i32 19)
  call void %callback(i32 20)
  call void %callback(i32 21)
  call void %callback(i32 22)
  call void %callback(i32 23)
  ret void
}

; That its calls would become direct does not pay for a callee of any size.
; CHECK-LABEL: @caller(
; CHECK-NEXT: call void @each(ptr @show)
define void @caller() minsize {
  call void @each(ptr @show)
  ret void
}
