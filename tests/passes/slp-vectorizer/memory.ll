; RUN: -passes=slp-vectorizer -check-each
; PRECISE-OUTPUT:
target triple = "x86_64-unknown-linux-gnu"

declare void @may_exit() memory(none)

; The first store may change what the second lane loads.
define void @may_alias(ptr %a, ptr %b, ptr %c) {
  %a.0 = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a.0
  %b.0 = getelementptr inbounds double, ptr %b, i64 0
  %b0 = load double, ptr %b.0
  %r0 = fadd double %a0, %b0
  %c.0 = getelementptr inbounds double, ptr %c, i64 0
  store double %r0, ptr %c.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a.1
  %b.1 = getelementptr inbounds double, ptr %b, i64 1
  %b1 = load double, ptr %b.1
  %r1 = fadd double %a1, %b1
  %c.1 = getelementptr inbounds double, ptr %c, i64 1
  store double %r1, ptr %c.1
  ret void
}
;> unchanged

; Each lane reads only what it then writes.
define void @in_place(ptr %a) {
  %a.0 = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a.0
  %r0 = fmul double %a0, 3.0
  store double %r0, ptr %a.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a.1
  %r1 = fmul double %a1, 3.0
  store double %r1, ptr %a.1
  ret void
}
;> define void @in_place(ptr %a) {
;>   %a.0 = getelementptr inbounds double, ptr %a, i64 0
;>   %1 = load <2 x double>, ptr %a.0, align 8
;>   %2 = fmul <2 x double> %1, splat (double 3.000000e+00)
;>   store <2 x double> %2, ptr %a.0, align 8
;>   ret void
;> }

; The first store must be done before the call.
define void @exit_between(ptr %a, ptr %b, ptr noalias %c) {
  %a.0 = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a.0
  %b.0 = getelementptr inbounds double, ptr %b, i64 0
  %b0 = load double, ptr %b.0
  %r0 = fadd double %a0, %b0
  %c.0 = getelementptr inbounds double, ptr %c, i64 0
  store double %r0, ptr %c.0
  call void @may_exit()
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a.1
  %b.1 = getelementptr inbounds double, ptr %b, i64 1
  %b1 = load double, ptr %b.1
  %r1 = fadd double %a1, %b1
  %c.1 = getelementptr inbounds double, ptr %c, i64 1
  store double %r1, ptr %c.1
  ret void
}
;> unchanged

; Another thread may be waiting for the first store.
define void @release_between(ptr %c, ptr noalias %flag) {
  %c.0 = getelementptr inbounds i64, ptr %c, i64 0
  store i64 0, ptr %c.0
  store atomic i32 1, ptr %flag release, align 4
  %c.1 = getelementptr inbounds i64, ptr %c, i64 1
  store i64 0, ptr %c.1
  ret void
}
;> unchanged

; Volatile loads stay as they are.
define void @volatile(ptr %a, ptr %b, ptr noalias %c) {
  %a.0 = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load volatile double, ptr %a.0
  %b.0 = getelementptr inbounds double, ptr %b, i64 0
  %b0 = load double, ptr %b.0
  %r0 = fadd double %a0, %b0
  %c.0 = getelementptr inbounds double, ptr %c, i64 0
  store double %r0, ptr %c.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load volatile double, ptr %a.1
  %b.1 = getelementptr inbounds double, ptr %b, i64 1
  %b1 = load double, ptr %b.1
  %r1 = fadd double %a1, %b1
  %c.1 = getelementptr inbounds double, ptr %c, i64 1
  store double %r1, ptr %c.1
  ret void
}
;> unchanged

; The second load cannot rise above the store to its place, so the first sinks.
define void @load_sinks(ptr %a, ptr noalias %c, i8 %x) {
  %a.0 = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a.0
  %byte = getelementptr i8, ptr %a, i64 9
  store i8 %x, ptr %byte
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a.1
  %c.0 = getelementptr inbounds double, ptr %c, i64 0
  store double %a0, ptr %c.0
  %c.1 = getelementptr inbounds double, ptr %c, i64 1
  store double %a1, ptr %c.1
  ret void
}
;> define void @load_sinks(ptr %a, ptr noalias %c, i8 %x) {
;>   %a.0 = getelementptr inbounds double, ptr %a, i64 0
;>   %byte = getelementptr i8, ptr %a, i64 9
;>   store i8 %x, ptr %byte, align 1
;>   %1 = load <2 x double>, ptr %a.0, align 8
;>   %c.0 = getelementptr inbounds double, ptr %c, i64 0
;>   store <2 x double> %1, ptr %c.0, align 8
;>   ret void
;> }

; The function must not touch vector registers.
define void @kernel(ptr %a, ptr %b, ptr noalias %c) noimplicitfloat {
  %a.0 = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a.0
  %b.0 = getelementptr inbounds double, ptr %b, i64 0
  %b0 = load double, ptr %b.0
  %r0 = fadd double %a0, %b0
  %c.0 = getelementptr inbounds double, ptr %c, i64 0
  store double %r0, ptr %c.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a.1
  %b.1 = getelementptr inbounds double, ptr %b, i64 1
  %b1 = load double, ptr %b.1
  %r1 = fadd double %a1, %b1
  %c.1 = getelementptr inbounds double, ptr %c, i64 1
  store double %r1, ptr %c.1
  ret void
}
;> unchanged
