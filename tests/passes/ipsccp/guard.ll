; RUN: -passes=ipsccp
declare void @llvm.experimental.guard(i1, ...)

define internal i32 @seven(i1 %holds) {
  call void (i1, ...) @llvm.experimental.guard(i1 %holds) [ "deopt"() ]
  ret i32 7
}

; UNCHANGED: @caller
define i32 @caller(i1 %holds) {
  %result = call i32 @seven(i1 %holds)
  ret i32 %result
}
