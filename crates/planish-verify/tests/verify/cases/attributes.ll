%opaque = type opaque

;; valid
declare noundef nonnull ptr @f(ptr returned align 8, ptr byval(i64), <2 x float> nofpclass(nan)) optnone noinline
;; error: `nonnull` does not apply to a value of type i32
declare void @f(i32 nonnull)
;; error: `range` does not apply
declare void @f(i32 range(i8 0, 4))
;; error: `zeroext` and `signext` cannot stand together
declare void @f(i8 zeroext signext)
;; error: `byval` and `inreg` cannot stand together
declare void @f(ptr byval(i8) inreg)
;; valid
declare void @f(ptr sret(i8) inreg)
;; error: must have a size
declare void @f(ptr byval(%opaque))
;; error: smaller than 4 GiB
declare void @f(ptr byval([4294967296 x i8]))
;; error: only one parameter can be `nest`
declare void @f(ptr nest, ptr nest)
;; error: must have the result's type
declare i8 @f(i32 returned)
;; error: first two parameters
declare void @f(i8, i8, ptr sret(i8))
;; error: `immarg` is only for intrinsics
declare void @f(i8 immarg)
;; error: `optnone` needs `noinline`
declare void @f() optnone
;; error: lets arguments be written
declare void @f(ptr writable) memory(read)
;; error: must name integer parameters
declare ptr @f(ptr) allocsize(0)
;; error: exactly one of alloc, realloc and free
declare ptr @f() allockind("zeroed")
;; error: powers of two
declare void @f() vscale_range(3, 4)
;; error: "frame-pointer"
declare void @f() "frame-pointer"="some"
;; error: "target-features"
declare void @f() "target-features"="+sse,avx"
;; error: "true" or "false"
declare void @f() "no-jump-tables"="yes"
;; valid
declare float @f(float, ptr) "vector-function-abi-variant"="_ZGV_LLVM_N4vl4_f(g),_ZGVnM2vua16_f(h)"
;; error: does not name a vector variant
declare float @f(float) "vector-function-abi-variant"="_ZGV_LLVM_N4vv_f(g)"
;; error: does not allow variable arguments
declare fastcc void @f(...)
