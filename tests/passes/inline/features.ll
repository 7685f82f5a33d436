; RUN: -passes=inline
target triple = "x86_64-pc-linux-gnu"

declare void @work(i32)
declare void @take_narrow(<4 x float>, double)
declare void @take_wide(<8 x float>)

define void @sse2() "target-cpu"="x86-64" "target-features"="+sse,+sse2" {
  call void @work(i32 2)
  ret void
}
define void @avx2() "target-cpu"="x86-64" "target-features"="+avx2" {
  call void @work(i32 256)
  ret void
}
define void @tuned() "target-cpu"="x86-64" "target-features"="+prefer-256-bit" { ret void }

; CHECK-LABEL: define void @baseline()
; CHECK-NEXT: call void @work(i32 2)
; CHECK-NEXT: call void @avx2()
; CHECK-NEXT: ret void
define void @baseline() "target-cpu"="x86-64" {
  call void @sse2()
  call void @avx2()
  call void @tuned()
  ret void
}

; What @baseline refused is tried again.
; CHECK-LABEL: define void @haswell()
; CHECK-NEXT: call void @work(i32 2)
; CHECK-NEXT: call void @work(i32 256)
; CHECK-NEXT: ret void
define void @haswell() "target-cpu"="haswell" {
  call void @baseline()
  ret void
}

; UNCHANGED: @without_avx
define void @without_avx() "target-cpu"="haswell" "target-features"="-avx" {
  call void @avx2()
  ret void
}

define void @passes_narrow(<4 x float> %v) "target-cpu"="x86-64" {
  call void @take_narrow(<4 x float> %v, double 1.0)
  ret void
}
define void @passes_wide(<8 x float> %v) alwaysinline "target-cpu"="x86-64" {
  call void @take_wide(<8 x float> %v)
  ret void
}
define void @wants_avx(<8 x float> %v) noinline "target-features"="+avx" { ret void }
define void @passes_to_avx(<8 x float> %v) "target-cpu"="x86-64" {
  call void @wants_avx(<8 x float> %v)
  ret void
}

; With AVX, a wide vector goes in one register rather than two.
; CHECK-LABEL: define void @changes_abi(
; CHECK-NEXT: call void @take_narrow(
; CHECK-NEXT: call void @passes_wide(
; CHECK-NEXT: call void @wants_avx(
define void @changes_abi(<4 x float> %narrow, <8 x float> %wide) "target-cpu"="haswell" {
  call void @passes_narrow(<4 x float> %narrow)
  call void @passes_wide(<8 x float> %wide)
  call void @passes_to_avx(<8 x float> %wide)
  ret void
}
