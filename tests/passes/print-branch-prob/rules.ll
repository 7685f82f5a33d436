; RUN: -passes=print<branch-prob> -disable-output

declare void @abort() noreturn
declare void @complain() cold

; CHECK-LABEL: Printing analysis 'Branch Probability Analysis' for function 'stated':
; CHECK-NEXT: ---- Branch Probabilities ----
; CHECK-NEXT: edge %0 -> %never probability is 0x00000001 / 0x80000000 = 0.00%
; CHECK-NEXT: edge %0 -> %"a b" probability is 0x60000000 / 0x80000000 = 75.00%
; CHECK-NEXT: edge %0 -> %done probability is 0x20000000 / 0x80000000 = 25.00%
; CHECK-NEXT: edge %0 -> %"a b" probability is 0x60000000 / 0x80000000 = 75.00%
; CHECK-NEXT: edge %"a b" -> %done probability is 0x80000000 / 0x80000000 = 100.00% [HOT edge]
define void @stated(i32 %n) {
  switch i32 %n, label %never [ i32 1, label %"a b" i32 2, label %done i32 3, label %"a b" ], !prof !0
never:
  unreachable
"a b":
  br label %done
done:
  ret void
}

; CHECK-LABEL: for function 'guessed'
; CHECK: edge %entry -> %fatal probability is 0x00000800
; CHECK: edge %loop -> %loop probability is 0x7c000000 / 0x80000000 = 96.88% [HOT edge]
; CHECK-NEXT: edge %loop -> %null probability is 0x04000000 / 0x80000000 = 3.12%
; CHECK-NEXT: edge %null -> %sign probability is 0x30000000
; CHECK: edge %sign -> %rare probability is 0x30000000
; CHECK: edge %rare -> %cold probability is 0x078780e3
define void @guessed(i1 %c, ptr %p, i32 %n) {
entry:
  br i1 %c, label %fatal, label %loop
fatal:
  br label %abort
abort:
  call void @abort()
  unreachable
loop:
  br i1 %c, label %loop, label %null
null:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %sign, label %done
sign:
  %is_negative = icmp slt i32 %n, 0
  br i1 %is_negative, label %rare, label %done
rare:
  br i1 %c, label %cold, label %done
cold:
  call void @complain()
  br label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 4, i32 1, i32 1, i32 2}
