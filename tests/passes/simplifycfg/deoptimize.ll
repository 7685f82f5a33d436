; RUN: -passes=simplifycfg

; UNCHANGED: @must_return_it
define i32 @must_return_it() {
  %result = call i32 (...) @llvm.experimental.deoptimize.i32() noreturn [ "deopt"() ]
  ret i32 %result
}

declare i32 @llvm.experimental.deoptimize.i32(...)
