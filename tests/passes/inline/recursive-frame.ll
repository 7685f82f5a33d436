; RUN: -passes=inline
; RUN: -passes=inline<early>
; The scheduler breaks up a large cycle, but each trip round it would still pay for the buffer.

declare void @work(ptr)

define internal void @buffered() {
  %buffer = alloca [16384 x i8]
  call void @work(ptr %buffer)
  ret void
}

define void @step1() noinline {
  call void @step2()
  call void @work(ptr null)
  ret void
}

define void @step2() noinline {
  call void @step3()
  call void @work(ptr null)
  ret void
}

define void @step3() noinline {
  call void @step4()
  call void @work(ptr null)
  ret void
}

define void @step4() noinline {
  call void @step5()
  call void @work(ptr null)
  ret void
}

define void @step5() noinline {
  call void @step0()
  call void @work(ptr null)
  ret void
}

; CHECK: define void @step0()
; CHECK-NEXT: call void @buffered()
define void @step0() noinline {
  call void @buffered()
  call void @step1()
  ret void
}
