; RUN: -passes=print<block-freq> -disable-output

; a = 1/4 + b/2 and b = 3/4 + a.
; CHECK-LABEL: Printing analysis results of BFI for function 'irreducible':
; CHECK-NEXT: block-frequency-info: irreducible
; CHECK-NEXT: - entry: float = 1.0, int = 9007199254740992, count = 100
; CHECK-NEXT: - a: float = 1.25, int = 11258999068426240, count = 125
; CHECK-NEXT: - b: float = 2.0, int = 18014398509481984, count = 200
; CHECK-NEXT: - done: float = 1.0, int = 9007199254740992, count = 100
; CHECK-NEXT: - dead: float = 0.0, int = 0, count = 0
define void @irreducible(i1 %c) !prof !0 {
entry:
  br i1 %c, label %a, label %b, !prof !1
a:
  br label %b
b:
  br i1 %c, label %a, label %done, !prof !2
done:
  ret void
dead:
  br label %a
}

; CHECK-LABEL: block-frequency-info: endless
; CHECK: - outer: float = 1024.0,
; CHECK-NEXT: - inner: float = 32768.0,
; CHECK-NEXT: - latch: float = 1024.0,
; CHECK-NEXT: - done: float = 0.75,
define void @endless(i1 %c) {
entry:
  br i1 %c, label %outer, label %done, !prof !1
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  br label %outer
done:
  ret void
}

!0 = !{!"function_entry_count", i64 100}
!1 = !{!"branch_weights", i32 1, i32 3}
!2 = !{!"branch_weights", i32 1, i32 1}
