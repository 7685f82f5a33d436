; RUN: -passes=slp-vectorizer -check-each

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @integers(
; CHECK: add <2 x i64>
define void @integers(ptr noalias %from, ptr noalias %to) strictfp {
  %from.1 = getelementptr i8, ptr %from, i64 8
  %to.1 = getelementptr i8, ptr %to, i64 8
  %a = load i64, ptr %from
  %b = load i64, ptr %from.1
  %x = add i64 %a, 1
  %y = add i64 %b, 2
  store i64 %x, ptr %to
  store i64 %y, ptr %to.1
  ret void
}

; A vector operation on floats might raise exceptions that these do not, or in another order.
; CHECK-LABEL: @floats(
; CHECK: call double @llvm.sqrt.f64
; CHECK: call double @llvm.sqrt.f64
define void @floats(ptr noalias %from, ptr noalias %to) strictfp {
  %from.1 = getelementptr i8, ptr %from, i64 8
  %to.1 = getelementptr i8, ptr %to, i64 8
  %a = load double, ptr %from
  %b = load double, ptr %from.1
  %x = call double @llvm.sqrt.f64(double %a) strictfp
  %y = call double @llvm.sqrt.f64(double %b) strictfp
  store double %x, ptr %to
  store double %y, ptr %to.1
  ret void
}
