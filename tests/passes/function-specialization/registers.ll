; RUN: -passes=function-specialization
target triple = "i386-unknown-linux-gnu"

; The copy must expect %number in the second register, where the call puts it.
; CHECK: call void @retry.specialized(ptr inreg @fails, i32 inreg 3)
; CHECK: define internal void @retry.specialized(ptr inreg %0, i32 inreg %number)
define void @retry(ptr inreg %callback, i32 inreg %number) {
entry:
  br label %loop
loop:
  %again = call i1 %callback(i32 %number)
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i1 @fails(i32 %number) {
  ret i1 false
}

define void @caller() {
  call void @retry(ptr inreg @fails, i32 inreg 3)
  ret void
}
