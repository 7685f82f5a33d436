; RUN: -passes=instcombine
; PRECISE-OUTPUT:

target datalayout = "e-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare double @log(double)
declare double @exp(double)

define i32 @little_endian(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %high = shl i32 %y, 8
  %r = or i32 %x, %high
  ret i32 %r
}
;> define i32 @little_endian(ptr %p) {
;>   %1 = load i16, ptr %p, align 1
;>   %r = zext i16 %1 to i32
;>   ret i32 %r
;> }

define i32 @big_endian(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %high = shl i32 %x, 8
  %r = add i32 %high, %y
  ret i32 %r
}
;> define i32 @big_endian(ptr %p) {
;>   %1 = load i16, ptr %p, align 1
;>   %2 = call i16 @llvm.bswap.i16(i16 %1)
;>   %r = zext i16 %2 to i32
;>   ret i32 %r
;> }

define i32 @written_between(ptr %p, ptr %other) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  store i8 0, ptr %other
  %b = load i8, ptr %q
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %high = shl i32 %y, 8
  %r = or i32 %x, %high
  ret i32 %r
}
;> define i32 @written_between(ptr %p, ptr %other) {
;>   %q = getelementptr i8, ptr %p, i64 1
;>   %a = load i8, ptr %p, align 1
;>   store i8 0, ptr %other, align 1
;>   %b = load i8, ptr %q, align 1
;>   %x = zext i8 %a to i32
;>   %y = zext i8 %b to i32
;>   %high = shl nuw nsw i32 %y, 8
;>   %r = or disjoint i32 %x, %high
;>   ret i32 %r
;> }

define i32 @gap(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %high = shl i32 %y, 16
  %r = or i32 %x, %high
  ret i32 %r
}
;> define i32 @gap(ptr %p) {
;>   %q = getelementptr i8, ptr %p, i64 1
;>   %a = load i8, ptr %p, align 1
;>   %b = load i8, ptr %q, align 1
;>   %x = zext i8 %a to i32
;>   %y = zext i8 %b to i32
;>   %high = shl nuw nsw i32 %y, 16
;>   %r = or disjoint i32 %x, %high
;>   ret i32 %r
;> }

define i1 @fields(i32 %x) {
  %a = and i32 %x, 7
  %b = icmp eq i32 %a, 1
  %c = lshr i32 %x, 8
  %d = trunc i32 %c to i8
  %e = icmp eq i8 %d, 2
  %r = select i1 %b, i1 %e, i1 false
  ret i1 %r
}
;> define i1 @fields(i32 %x) {
;>   %1 = and i32 %x, 65287
;>   %r = icmp eq i32 %1, 513
;>   ret i1 %r
;> }

define i1 @parts(i16 %x, i16 %y) {
  %a = trunc i16 %x to i8
  %b = trunc i16 %y to i8
  %c = icmp ne i8 %a, %b
  %d = lshr i16 %x, 8
  %e = lshr i16 %y, 8
  %f = icmp ne i16 %e, %d
  %r = or i1 %c, %f
  ret i1 %r
}
;> define i1 @parts(i16 %x, i16 %y) {
;>   %r = icmp ne i16 %x, %y
;>   ret i1 %r
;> }

define i1 @letter(i8 %c) {
  %a = add i8 %c, -97
  %b = icmp ult i8 %a, 26
  %d = add i8 %c, -65
  %e = icmp ult i8 %d, 26
  %r = or i1 %b, %e
  ret i1 %r
}
;> define i1 @letter(i8 %c) {
;>   %1 = and i8 %c, -33
;>   %2 = add i8 %1, -65
;>   %r = icmp ult i8 %2, 26
;>   ret i1 %r
;> }

define i1 @inner_range(i1 %c, i32 %x) {
  %a = icmp ugt i32 %x, 96
  %b = select i1 %c, i1 %a, i1 false
  %d = icmp ult i32 %x, 123
  %r = select i1 %b, i1 %d, i1 false
  ret i1 %r
}
;> define i1 @inner_range(i1 %c, i32 %x) {
;>   %1 = add i32 %x, -97
;>   %2 = icmp ult i32 %1, 26
;>   %r = select i1 %c, i1 %2, i1 false
;>   ret i1 %r
;> }

define i32 @popcount(i32 %x) {
  %a = lshr i32 %x, 1
  %b = and i32 %a, 1431655765
  %c = sub i32 %x, %b
  %d = and i32 %c, 858993459
  %e = lshr i32 %c, 2
  %f = and i32 %e, 858993459
  %g = add i32 %d, %f
  %h = lshr i32 %g, 4
  %i = add i32 %g, %h
  %j = and i32 %i, 252645135
  %k = mul i32 %j, 16843009
  %r = lshr i32 %k, 24
  ret i32 %r
}
;> define i32 @popcount(i32 %x) {
;>   %r = call i32 @llvm.ctpop.i32(i32 %x)
;>   ret i32 %r
;> }

define i32 @swap_by_halves(i32 %x) {
  %a = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 16)
  %b = and i32 %a, 16711935
  %c = shl i32 %b, 8
  %d = lshr i32 %a, 8
  %e = and i32 %d, 16711935
  %r = or i32 %c, %e
  ret i32 %r
}
;> define i32 @swap_by_halves(i32 %x) {
;>   %r = call i32 @llvm.bswap.i32(i32 %x)
;>   ret i32 %r
;> }

define i1 @product_overflows(i64 %a, i64 %b) {
  %limit = udiv i64 -1, %b
  %r = icmp ugt i64 %a, %limit
  ret i1 %r
}
;> define i1 @product_overflows(i64 %a, i64 %b) {
;>   %1 = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %b, i64 %a)
;>   %r = extractvalue { i64, i1 } %1, 1
;>   ret i1 %r
;> }

define {i64, i1} @array_size(i64 noundef %n) {
  %r = call {i64, i1} @llvm.umul.with.overflow.i64(i64 %n, i64 8)
  ret {i64, i1} %r
}
;> define { i64, i1 } @array_size(i64 noundef %n) {
;>   %1 = shl i64 %n, 3
;>   %2 = icmp ugt i64 %n, 2305843009213693951
;>   %3 = insertvalue { i64, i1 } poison, i64 %1, 0
;>   %r = insertvalue { i64, i1 } %3, i1 %2, 1
;>   ret { i64, i1 } %r
;> }

define i1 @lexicographic(i8 %a, i8 %b, i8 %c, i8 %d) {
  %first = call i8 @llvm.ucmp.i8.i8(i8 %a, i8 %b)
  %second = call i8 @llvm.scmp.i8.i8(i8 %c, i8 %d)
  %tied = icmp eq i8 %a, %b
  %order = select i1 %tied, i8 %second, i8 %first
  %r = icmp slt i8 %order, 0
  ret i1 %r
}
;> define i1 @lexicographic(i8 %a, i8 %b, i8 %c, i8 %d) {
;>   %tied = icmp eq i8 %a, %b
;>   %1 = icmp slt i8 %c, %d
;>   %2 = icmp ult i8 %a, %b
;>   %r = select i1 %tied, i1 %1, i1 %2
;>   ret i1 %r
;> }

define i1 @is_finite(double %x) {
  %r = call i1 @llvm.is.fpclass.f64(double %x, i32 504)
  ret i1 %r
}
;> define i1 @is_finite(double %x) {
;>   %1 = call double @llvm.fabs.f64(double %x)
;>   %r = fcmp one double %1, 0x7FF0000000000000
;>   ret i1 %r
;> }

define i1 @converted(i32 %x) {
  %a = sitofp i32 %x to double
  %r = fcmp oge double %a, -2.5
  ret i1 %r
}
;> define i1 @converted(i32 %x) {
;>   %r = icmp sgt i32 %x, -3
;>   ret i1 %r
;> }

define i1 @rounded(i32 %x) {
  %a = sitofp i32 %x to float
  %r = fcmp oge float %a, 2.0e9
  ret i1 %r
}
;> unchanged

define double @logarithm() {
  %r = call double @log(double 1.0)
  ret double %r
}
;> define double @logarithm() {
;>   ret double 0.000000e+00
;> }

; These set `errno`.
define double @pole() {
  %r = call double @log(double 0.0)
  ret double %r
}
;> unchanged

define double @underflow() {
  %r = call double @exp(double -1000.0)
  ret double %r
}
;> unchanged

define i32 @select_on_phi(i1 %c, i32 %x) {
entry:
  br i1 %c, label %some, label %join
some:
  br label %join
join:
  %is.some = phi i1 [ true, %some ], [ false, %entry ]
  %value = phi i32 [ undef, %entry ], [ %x, %some ]
  %r = select i1 %is.some, i32 %value, i32 7
  ret i32 %r
}
;> define i32 @select_on_phi(i1 %c, i32 %x) {
;> entry:
;>   br i1 %c, label %some, label %join
;> some:
;>   br label %join
;> join:
;>   %r = phi i32 [ %x, %some ], [ 7, %entry ]
;>   ret i32 %r
;> }
;> declare i16 @llvm.bswap.i16(i16) nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
;> declare i32 @llvm.ctpop.i32(i32) nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
;> declare i32 @llvm.bswap.i32(i32) nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
;> declare double @llvm.fabs.f64(double) nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
