@g = global i32 0

;; error: is declared wrongly
declare void @llvm.trap(i32)
define void @f() { call void @llvm.trap(i32 0)  ret void }
;; error: must be a constant number
define void @f(i1 %c) { %x = call i8 @llvm.abs.i8(i8 1, i1 %c)  ret void }
;; error: it has no address
declare void @llvm.trap()
define ptr @f() { ret ptr @llvm.trap }
;; error: must be called, not invoked
declare void @llvm.trap()
define void @f() personality ptr @g {
  invoke void @llvm.trap() to label %a unwind label %b
a: ret void
b: %e = landingpad i8 cleanup  ret void
}
;; error: even number of bytes
define void @f() { %x = call i24 @llvm.bswap.i24(i24 1)  ret void }
;; error: must name a thread-local global
define void @f() { %x = call ptr @llvm.threadlocal.address.p0(ptr @g)  ret void }
;; error: needs a variadic function
define void @f(ptr %list) { call void @llvm.va_start.p0(ptr %list)  ret void }
;; error: cannot be below -1
define void @f() { %x = call ptr @llvm.invariant.start.p0(i64 -2, ptr @g)  ret void }
;; error: cannot return an aggregate
define void @f() {
  %x = call anyregcc [2 x i32] (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.a2i32(i64 0, i32 0, ptr null, i32 0)
  ret void
}
;; error: masks of their index type
define void @f() { %x = call ptr @llvm.ptrmask.p0.i32(ptr @g, i32 1)  ret void }
;; error: must be 0 to 3
define void @f() { call void @llvm.prefetch.p0(ptr @g, i32 0, i32 4, i32 0)  ret void }
;; error: less than its width
define void @f() { %x = call i8 @llvm.smul.fix.i8(i8 1, i8 1, i32 8)  ret void }
;; valid
define void @f() { %x = call i8 @llvm.umul.fix.i8(i8 1, i8 1, i32 8)  ret void }
;; valid
define void @f() { call void @llvm.assume(i1 true) [ "align"(ptr @g, i64 4), "nonnull"(ptr @g), "cold"() ]  ret void }
;; error: named after an attribute
define void @f() { call void @llvm.assume(i1 true) [ "tall"(ptr @g) ]  ret void }
;; error: must be `true`
define void @f(i1 %c) { call void @llvm.assume(i1 %c) [ "nonnull"(ptr @g) ]  ret void }
;; error: must name a rounding mode
define void @f() {
  %x = call float @llvm.experimental.constrained.sqrt.f32(float 1.0, metadata !"up", metadata !"fpexcept.strict")
  ret void
}
;; error: cannot convert
define void @f(<2 x i8> %v) { %x = call <2 x i16> @llvm.vp.trunc.v2i16.v2i8(<2 x i8> %v, <2 x i1> poison, i32 2)  ret void }
;; error: must lie within its vector
define void @f(<4 x i8> %v) { %x = call <2 x i8> @llvm.vector.extract.v2i8.v4i8(<4 x i8> %v, i64 4)  ret void }
;; error: a lane for each row and column
define void @f(<4 x i8> %v) { %x = call <4 x i8> @llvm.matrix.transpose.v4i8(<4 x i8> %v, i32 2, i32 3)  ret void }
;; error: needs a function with a `gc`
define void @f() { %p = alloca ptr  call void @llvm.gcroot(ptr %p, ptr null)  ret void }
;; error: passes to llvm.localescape
define void @f() { %p = call ptr @llvm.localrecover(ptr @f, ptr null, i32 0)  ret void }
;; error: needs a "deopt" bundle
declare void @llvm.experimental.guard(i1, ...)
define void @f() { call void (i1, ...) @llvm.experimental.guard(i1 true)  ret void }
;; error: needs `elementtype`
define void @f() { %x = call i64 @llvm.aarch64.ldxr.p0(ptr @g)  ret void }
