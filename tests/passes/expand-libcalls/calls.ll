; RUN: -passes=expand-libcalls
; PRECISE-OUTPUT:

target triple = "x86_64-unknown-linux-gnu"

@short = constant [3 x i8] c"-h\00"
@long = constant [7 x i8] c"--help\00"

declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare double @pow(double, double)

define i32 @whole(ptr %p) {
  %r = call i32 @strcmp(ptr %p, ptr @short)
  ret i32 %r
}
;> define i32 @whole(ptr %p) {
;>   %1 = load i8, ptr %p, align 1
;>   %2 = zext i8 %1 to i32
;>   %3 = sub i32 %2, 45
;>   %4 = icmp eq i8 %1, 45
;>   br i1 %4, label %5, label %16
;> 5:
;>   %6 = getelementptr inbounds i8, ptr %p, i64 1
;>   %7 = load i8, ptr %6, align 1
;>   %8 = zext i8 %7 to i32
;>   %9 = sub i32 %8, 104
;>   %10 = icmp eq i8 %7, 104
;>   br i1 %10, label %11, label %16
;> 11:
;>   %12 = getelementptr inbounds i8, ptr %p, i64 2
;>   %13 = load i8, ptr %12, align 1
;>   %14 = zext i8 %13 to i32
;>   %15 = sub i32 %14, 0
;>   br label %16
;> 16:
;>   %17 = phi i32 [ %3, %0 ], [ %9, %5 ], [ %15, %11 ]
;>   ret i32 %17
;> }

define i32 @prefix(ptr %p) {
  %r = call i32 @strncmp(ptr @long, ptr %p, i64 2)
  ret i32 %r
}
;> define i32 @prefix(ptr %p) {
;>   %1 = load i8, ptr %p, align 1
;>   %2 = zext i8 %1 to i32
;>   %3 = sub i32 45, %2
;>   %4 = icmp eq i8 %1, 45
;>   br i1 %4, label %5, label %10
;> 5:
;>   %6 = getelementptr inbounds i8, ptr %p, i64 1
;>   %7 = load i8, ptr %6, align 1
;>   %8 = zext i8 %7 to i32
;>   %9 = sub i32 45, %8
;>   br label %10
;> 10:
;>   %11 = phi i32 [ %3, %0 ], [ %9, %5 ]
;>   ret i32 %11
;> }

define i32 @too_long(ptr %p) {
  %r = call i32 @strcmp(ptr %p, ptr @long)
  ret i32 %r
}
;> unchanged

define double @square(double %x) {
  %r = call double @pow(double %x, double 2.0)
  ret double %r
}
;> define double @square(double %x) {
;>   %1 = fmul double %x, %x
;>   %2 = call double @llvm.fabs.f64(double %x)
;>   %3 = freeze double %2
;>   %4 = fcmp ogt double %3, 0x5F138D352E5096AF
;>   %5 = fcmp olt double %3, 1.000000e-150
;>   %6 = fcmp ogt double %3, 0.000000e+00
;>   %7 = and i1 %5, %6
;>   %8 = or i1 %4, %7
;>   br i1 %8, label %9, label %10, !prof !N
;> 9:
;>   %r = call double @pow(double %x, double 2.000000e+00)
;>   br label %10
;> 10:
;>   ret double %1
;> }
;> declare double @llvm.fabs.f64(double) nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
