; RUN: -passes=deadargelim
; RUN: -O2
; CHECK: define internal {{.*}}i64 @checked_index(
declare i64 @llvm.experimental.deoptimize.i64(...)

define internal i64 @checked_index(ptr %array, i64 %index, i64 %length) noinline {
entry:
  %inside = icmp ult i64 %index, %length
  br i1 %inside, label %fast, label %interpreter
fast:
  %cell = getelementptr i64, ptr %array, i64 %index
  %old = load i64, ptr %cell
  store i64 0, ptr %cell
  ret i64 %old
interpreter:
  %slow = call i64 (...) @llvm.experimental.deoptimize.i64() [ "deopt"(i64 %index) ]
  ret i64 %slow
}

define void @clear(ptr %array, i64 %index, i64 %length) {
  %ignored = call i64 @checked_index(ptr %array, i64 %index, i64 %length)
  ret void
}
