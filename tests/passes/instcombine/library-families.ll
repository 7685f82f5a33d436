; RUN: -passes=instcombine
; PRECISE-OUTPUT:

target datalayout = "e-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

@hay = constant [9 x i8] c"haystack\00"
@st = constant [3 x i8] c"st\00"
@t = constant [2 x i8] c"t\00"
@empty = constant [1 x i8] zeroinitializer
@string = constant [3 x i8] c"%s\00"
@byte = constant [3 x i8] c"%c\00"
@number = constant [3 x i8] c"%d\00"

declare i64 @strlen(ptr)
declare i64 @strnlen(ptr, i64)
declare ptr @strchr(ptr, i32)
declare ptr @strrchr(ptr, i32)
declare ptr @memchr(ptr, i32, i64)
declare ptr @strstr(ptr, ptr)
declare ptr @strpbrk(ptr, ptr)
declare i64 @strspn(ptr, ptr)
declare i64 @strcspn(ptr, ptr)
declare ptr @stpcpy(ptr, ptr)
declare ptr @strncpy(ptr, ptr, i64)
declare ptr @stpncpy(ptr, ptr, i64)
declare ptr @strcat(ptr, ptr)
declare ptr @strncat(ptr, ptr, i64)
declare ptr @mempcpy(ptr, ptr, i64)
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)
declare i32 @fputs(ptr, ptr)
declare i32 @isdigit(i32)
declare i32 @ffs(i32)
declare ptr @__strcpy_chk(ptr, ptr, i64)
declare i32 @__snprintf_chk(ptr, i64, i32, i64, ptr, ...)

define i64 @bounded_length(i64 %n) {
  %r = call i64 @strnlen(ptr @hay, i64 %n)
  ret i64 %r
}
;> define i64 @bounded_length(i64 %n) {
;>   %r = call i64 @llvm.umin.i64(i64 %n, i64 8)
;>   ret i64 %r
;> }

define ptr @last() {
  %r = call ptr @strrchr(ptr @hay, i32 97)
  ret ptr %r
}
;> define ptr @last() {
;>   ret ptr getelementptr inbounds nuw (i8, ptr @hay, i64 5)
;> }

define ptr @end(ptr %p) {
  %r = call ptr @strchr(ptr %p, i32 256)
  ret ptr %r
}
;> define ptr @end(ptr %p) {
;>   %1 = call i64 @strlen(ptr %p)
;>   %r = getelementptr inbounds i8, ptr %p, i64 %1
;>   ret ptr %r
;> }

define i1 @member(i32 %c) {
  %r = call ptr @strchr(ptr @hay, i32 %c)
  %found = icmp ne ptr %r, null
  ret i1 %found
}
;> define i1 @member(i32 %c) {
;>   %1 = trunc i32 %c to i8
;>   %2 = icmp ult i8 %1, 64
;>   %3 = zext i8 %1 to i64
;>   %4 = lshr i64 1, %3
;>   %5 = trunc nuw i64 %4 to i1
;>   %6 = select i1 %2, i1 %5, i1 false
;>   %7 = add i8 %1, -97
;>   %8 = icmp ult i8 %7, 64
;>   %9 = zext i8 %7 to i64
;>   %10 = lshr i64 17564805, %9
;>   %11 = trunc i64 %10 to i1
;>   %12 = select i1 %8, i1 %11, i1 false
;>   %13 = or i1 %6, %12
;>   ret i1 %13
;> }

define ptr @position(i32 %c) {
  %r = call ptr @strchr(ptr @hay, i32 %c)
  ret ptr %r
}
;> unchanged

define ptr @past_the_end() {
  %r = call ptr @memchr(ptr @st, i32 120, i64 4)
  ret ptr %r
}
;> unchanged

define ptr @one_byte(ptr %p, i32 %c) {
  %r = call ptr @memchr(ptr %p, i32 %c, i64 1)
  ret ptr %r
}
;> define ptr @one_byte(ptr %p, i32 %c) {
;>   %1 = load i8, ptr %p, align 1
;>   %2 = trunc i32 %c to i8
;>   %3 = icmp eq i8 %1, %2
;>   %r = select i1 %3, ptr %p, ptr null
;>   ret ptr %r
;> }

define ptr @substring() {
  %r = call ptr @strstr(ptr @hay, ptr @st)
  ret ptr %r
}
;> define ptr @substring() {
;>   ret ptr getelementptr inbounds nuw (i8, ptr @hay, i64 3)
;> }

define ptr @short_substring(ptr %p) {
  %r = call ptr @strstr(ptr %p, ptr @t)
  ret ptr %r
}
;> define ptr @short_substring(ptr %p) {
;>   %r = call ptr @strchr(ptr %p, i32 116)
;>   ret ptr %r
;> }

define ptr @first_of() {
  %r = call ptr @strpbrk(ptr @hay, ptr @st)
  ret ptr %r
}
;> define ptr @first_of() {
;>   ret ptr getelementptr inbounds nuw (i8, ptr @hay, i64 3)
;> }

define i64 @span() {
  %r = call i64 @strspn(ptr @st, ptr @hay)
  ret i64 %r
}
;> define i64 @span() {
;>   ret i64 2
;> }

define i64 @complement() {
  %r = call i64 @strcspn(ptr @hay, ptr @st)
  ret i64 %r
}
;> define i64 @complement() {
;>   ret i64 3
;> }

define ptr @copy_to_end(ptr %p) {
  %r = call ptr @stpcpy(ptr %p, ptr @hay)
  ret ptr %r
}
;> define ptr @copy_to_end(ptr %p) {
;>   call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @hay, i64 9, i1 false)
;>   %r = getelementptr inbounds nuw i8, ptr %p, i64 8
;>   ret ptr %r
;> }

define ptr @padded(ptr %p) {
  %r = call ptr @strncpy(ptr %p, ptr @st, i64 20)
  ret ptr %r
}
;> define ptr @padded(ptr %p) {
;>   call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @st, i64 3, i1 false)
;>   %1 = getelementptr inbounds nuw i8, ptr %p, i64 3
;>   call void @llvm.memset.p0.i64(ptr %1, i8 0, i64 17, i1 false)
;>   ret ptr %p
;> }

define ptr @cut(ptr %p) {
  %r = call ptr @stpncpy(ptr %p, ptr @hay, i64 3)
  ret ptr %r
}
;> define ptr @cut(ptr %p) {
;>   call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @hay, i64 3, i1 false)
;>   %r = getelementptr inbounds nuw i8, ptr %p, i64 3
;>   ret ptr %r
;> }

define ptr @append(ptr %p) {
  %r = call ptr @strcat(ptr %p, ptr @st)
  ret ptr %r
}
;> define ptr @append(ptr %p) {
;>   %1 = call i64 @strlen(ptr %p)
;>   %2 = getelementptr inbounds i8, ptr %p, i64 %1
;>   call void @llvm.memcpy.p0.p0.i64(ptr %2, ptr @st, i64 3, i1 false)
;>   ret ptr %p
;> }

define ptr @append_nothing(ptr %p) {
  %r = call ptr @strcat(ptr %p, ptr @empty)
  ret ptr %r
}
;> define ptr @append_nothing(ptr %p) {
;>   ret ptr %p
;> }

define ptr @append_part(ptr %p) {
  %r = call ptr @strncat(ptr %p, ptr @hay, i64 3)
  ret ptr %r
}
;> unchanged

define ptr @past_the_copy(ptr %p, ptr %q, i64 %n) {
  %r = call ptr @mempcpy(ptr %p, ptr %q, i64 %n)
  ret ptr %r
}
;> define ptr @past_the_copy(ptr %p, ptr %q, i64 %n) {
;>   call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
;>   %r = getelementptr inbounds i8, ptr %p, i64 %n
;>   ret ptr %r
;> }

define i32 @plain_format(ptr %p) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @hay)
  ret i32 %r
}
;> define i32 @plain_format(ptr %p) {
;>   call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @hay, i64 9, i1 false)
;>   ret i32 8
;> }

define i32 @one_character(ptr %p, i32 %c) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @byte, i32 %c)
  ret i32 %r
}
;> define i32 @one_character(ptr %p, i32 %c) {
;>   %1 = trunc i32 %c to i8
;>   store i8 %1, ptr %p, align 1
;>   %2 = getelementptr inbounds nuw i8, ptr %p, i64 1
;>   store i8 0, ptr %2, align 1
;>   ret i32 1
;> }

define void @copy_by_format(ptr %p, ptr %q) {
  call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @string, ptr %q)
  ret void
}
;> define void @copy_by_format(ptr %p, ptr %q) {
;>   %1 = call ptr @strcpy(ptr %p, ptr %q)
;>   ret void
;> }

define i32 @truncated(ptr %p) {
  %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %p, i64 4, ptr @hay)
  ret i32 %r
}
;> define i32 @truncated(ptr %p) {
;>   call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @hay, i64 3, i1 false)
;>   %1 = getelementptr inbounds nuw i8, ptr %p, i64 3
;>   store i8 0, ptr %1, align 1
;>   ret i32 8
;> }

define i32 @measured() {
  %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr null, i64 0, ptr @hay)
  ret i32 %r
}
;> define i32 @measured() {
;>   ret i32 8
;> }

define void @write(ptr %stream) {
  call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @hay)
  ret void
}
;> define void @write(ptr %stream) {
;>   %1 = call i64 @fwrite(ptr @hay, i64 8, i64 1, ptr %stream)
;>   ret void
;> }

define i32 @counted_write(ptr %stream) {
  %r = call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @hay)
  ret i32 %r
}
;> unchanged

define void @write_byte(ptr %stream) {
  call i32 @fputs(ptr @t, ptr %stream)
  ret void
}
;> define void @write_byte(ptr %stream) {
;>   %1 = call i32 @fputc(i32 116, ptr %stream)
;>   ret void
;> }

define i32 @digit(i32 %c) {
  %r = call i32 @isdigit(i32 %c)
  ret i32 %r
}
;> define i32 @digit(i32 %c) {
;>   %1 = add i32 %c, -48
;>   %2 = icmp ult i32 %1, 10
;>   %r = zext i1 %2 to i32
;>   ret i32 %r
;> }

define i32 @first_set(i32 %c) {
  %r = call i32 @ffs(i32 %c)
  ret i32 %r
}
;> define i32 @first_set(i32 %c) {
;>   %1 = call i32 @llvm.cttz.i32(i32 %c, i1 true)
;>   %2 = add nuw nsw i32 %1, 1
;>   %3 = icmp eq i32 %c, 0
;>   %r = select i1 %3, i32 0, i32 %2
;>   ret i32 %r
;> }

define ptr @fits(ptr %p) {
  %r = call ptr @__strcpy_chk(ptr %p, ptr @hay, i64 9)
  ret ptr %r
}
;> define ptr @fits(ptr %p) {
;>   call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @hay, i64 9, i1 false)
;>   ret ptr %p
;> }

define ptr @overflows(ptr %p) {
  %r = call ptr @__strcpy_chk(ptr %p, ptr @hay, i64 8)
  ret ptr %r
}
;> unchanged

define i32 @format_fits(ptr %p, i32 %n) {
  %r = call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %p, i64 8, i32 0, i64 16, ptr @number, i32 %n)
  ret i32 %r
}
;> define i32 @format_fits(ptr %p, i32 %n) {
;>   %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %p, i64 8, ptr @number, i32 %n)
;>   ret i32 %r
;> }

define i32 @format_is_checked(ptr %p, i32 %n) {
  %r = call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %p, i64 8, i32 1, i64 16, ptr @number, i32 %n)
  ret i32 %r
}
;> unchanged

define double @square(double %x) {
  %r = call double @llvm.pow.f64(double %x, double 2.0)
  ret double %r
}
;> define double @square(double %x) {
;>   %r = fmul double %x, %x
;>   ret double %r
;> }

define double @root(double %x) {
  %r = call double @llvm.pow.f64(double %x, double 0.5)
  ret double %r
}
;> define double @root(double %x) {
;>   %1 = call double @llvm.sqrt.f64(double %x)
;>   %2 = call double @llvm.fabs.f64(double %1)
;>   %3 = fcmp oeq double %x, 0xFFF0000000000000
;>   %r = select i1 %3, double 0x7FF0000000000000, double %2
;>   ret double %r
;> }

define double @reciprocal(double %x) {
  %r = call double @llvm.pow.f64(double %x, double -1.0)
  ret double %r
}
;> define double @reciprocal(double %x) {
;>   %r = fdiv double 1.000000e+00, %x
;>   ret double %r
;> }

define double @cube(double %x) {
  %r = call double @llvm.pow.f64(double %x, double 3.0)
  ret double %r
}
;> unchanged

declare ptr @malloc(i64)

define ptr @cleared(i64 %n) {
entry:
  %p = call ptr @malloc(i64 %n)
  %failed = icmp eq ptr %p, null
  br i1 %failed, label %done, label %clear
clear:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  br label %done
done:
  ret ptr %p
}
;> define ptr @cleared(i64 %n) {
;> entry:
;>   %0 = call ptr @calloc(i64 1, i64 %n)
;>   %failed = icmp eq ptr %0, null
;>   br i1 %failed, label %done, label %clear
;> clear:
;>   br label %done
;> done:
;>   ret ptr %0
;> }

define ptr @cleared_after_a_write(i64 %n) {
  %p = call ptr @malloc(i64 %n)
  store i8 1, ptr %p
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  ret ptr %p
}
;> unchanged
;> declare i64 @llvm.umin.i64(i64, i64) nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
;> declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) nocallback nofree nounwind willreturn memory(argmem: readwrite)
;> declare ptr @strcpy(ptr writeonly captures(ret: address, provenance), ptr readonly captures(none)) nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
;> declare i64 @fwrite(ptr readonly captures(none), i64, i64, ptr captures(none)) nofree nounwind
;> declare i32 @fputc(i32, ptr captures(none)) nofree nounwind
;> declare i32 @llvm.cttz.i32(i32, i1 immarg) nocallback nofree nosync nounwind speculatable willreturn memory(none)
;> declare double @llvm.sqrt.f64(double) nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
;> declare double @llvm.fabs.f64(double) nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
;> declare noalias ptr @calloc(i64, i64) nounwind willreturn allockind("alloc,zeroed") allocsize(0,1) memory(inaccessiblemem: readwrite, errnomem: write) "alloc-family"="malloc"
