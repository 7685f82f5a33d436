; RUN: -passes=print<domtree>,print<postdomtree>,print<domfrontier>,print<control-dependence>,print<loops>,print<intervals>,print<gated-ssa>

; CHECK-LABEL: DominatorTree for function: f
; CHECK: [1] %entry
; CHECK-NEXT: [2] %pick
; CHECK-NEXT: [3] %one
; CHECK-NEXT: [2] %head
; CHECK-LABEL: PostDominatorTree for function: f
; CHECK: <<exit node>>
; CHECK-NEXT: [2] %done
; CHECK-NEXT: [3] %head
; CHECK: Roots: %done
; CHECK: DomFrontier for BB %one is:
; CHECK-SAME: %head
; CHECK-LABEL: Control dependence for function: f
; CHECK: %one: %pick->%one
; CHECK-NEXT: %head: %head->%body
; CHECK: Loop at depth 1 containing: %head<header><exiting>,%body<latch>
; CHECK: Order 1:
; CHECK-NEXT: [%entry %pick %one] -> %head
; CHECK-NEXT: [%head %done %body]
; CHECK-NEXT: Order 2:
; CHECK-NEXT: [%entry %head]
; CHECK-NEXT: Reducible
; CHECK-LABEL: Gated SSA for function: f
; CHECK-NEXT: g1 = %a and default(%pick)
; CHECK-NEXT: g2 = %a and %x==1
; CHECK-NEXT: %entry: when true
; CHECK-NEXT: %pick: when %a
; CHECK-NEXT: %one: when g2
; CHECK-NEXT: %head: when true
; CHECK-NEXT: %i = mu(gamma(!%a -> 0, g1 -> %x, g2 -> 7), %next)
; CHECK-NEXT: %i after loop %head = eta(!%more, %i)
define i32 @f(i1 %a, i32 %x, i32 %n) noinline optnone {
entry:
  br i1 %a, label %pick, label %head
pick:
  switch i32 %x, label %head [ i32 1, label %one ]
one:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %x, %pick ], [ 7, %one ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  br label %head
done:
  ret i32 %i
}
