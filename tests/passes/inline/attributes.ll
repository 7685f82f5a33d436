; RUN: -passes=inline
target triple = "x86_64-pc-linux-gnu"

declare i32 @setjmp(ptr) returns_twice

define void @wide() "target-features"="+sse2,+avx2" { ret void }
define void @coroutine() presplitcoroutine { ret void }
define weak void @replaceable() { ret void }
define void @declined() noinline { ret void }
define void @strict() strictfp { ret void }
define void @flushes() "denormal-fp-math"="preserve-sign,preserve-sign" { ret void }
define void @freestanding() "no-builtins" { ret void }
define void @uses_null() null_pointer_is_valid { ret void }
define void @jumps() {
  call i32 @setjmp(ptr null)
  ret void
}

; UNCHANGED: @refuses
define void @refuses() "target-features"="+sse2" {
  call void @wide()
  call void @coroutine()
  call void @replaceable()
  call void @declined()
  call void @strict()
  call void @flushes()
  call void @freestanding()
  call void @uses_null()
  call void @jumps()
  ret void
}

define void @guarded() sspreq "probe-stack"="inline-asm" "min-legal-vector-width"="256" "target-features"="+sse2" { ret void }

; CHECK-LABEL: define void @merges()
; CHECK-SAME: [[MERGED:#[0-9]+]]
; CHECK-NEXT: ret void
; CHECK: attributes [[MERGED]] = { sspreq "min-legal-vector-width"="256" "probe-stack"="inline-asm" "target-features"="+sse2,+avx2" }
define void @merges() ssp mustprogress "min-legal-vector-width"="0" "target-features"="+sse2,+avx2" {
  call void @guarded()
  ret void
}
