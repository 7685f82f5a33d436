; RUN: -passes=slp-vectorizer

target triple = "x86_64-unknown-linux-gnu"

; AVX2 does not imply `popcnt`, and without that a scalar count takes a dozen instructions.
; CHECK-LABEL: @without_popcnt(
; CHECK: @llvm.ctpop.v4i32
define void @without_popcnt(ptr noalias %out, i32 %a, i32 %b, i32 %c, i32 %d) "target-cpu"="x86-64" "target-features"="+avx2" {
  %count.a = call i32 @llvm.ctpop.i32(i32 %a)
  %count.b = call i32 @llvm.ctpop.i32(i32 %b)
  %count.c = call i32 @llvm.ctpop.i32(i32 %c)
  %count.d = call i32 @llvm.ctpop.i32(i32 %d)
  %out.b = getelementptr i8, ptr %out, i64 4
  %out.c = getelementptr i8, ptr %out, i64 8
  %out.d = getelementptr i8, ptr %out, i64 12
  store i32 %count.a, ptr %out
  store i32 %count.b, ptr %out.b
  store i32 %count.c, ptr %out.c
  store i32 %count.d, ptr %out.d
  ret void
}
