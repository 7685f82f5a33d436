; RUN: -passes=function(verify<cycles>,print<cycles>,print<intervals>,print<gated-ssa>),print-callgraph

; CHECK-LABEL: CycleInfo for function: tangle
; CHECK-NEXT: depth=1: entries(b a)
; CHECK: Irreducible: the limit graph has 3 nodes
; CHECK: %a: when through(%a), in an irreducible region
; CHECK-NEXT: %x = irreducible
define internal i32 @tangle(i1 %c, i1 %d) {
entry:
  br i1 %c, label %a, label %b
a:
  %x = phi i32 [ 0, %entry ], [ 1, %b ]
  br i1 %d, label %b, label %out
b:
  br label %a
out:
  ret i32 %x
}

; CHECK-LABEL: Gated SSA for function: catches
; CHECK: %"the end": when true
; CHECK-NEXT: %r = gamma(returns(%0) -> %1, unwinds(%0) -> -1)
; CHECK-NEXT: %dead: unreachable
define i32 @catches() personality ptr @personality {
  %1 = invoke i32 @tangle(i1 true, i1 false) to label %"the end" unwind label %pad
pad:
  %caught = landingpad ptr catch ptr null
  br label %"the end"
"the end":
  %r = phi i32 [ %1, %0 ], [ -1, %pad ], [ 2, %dead ]
  ret i32 %r
dead:
  br label %"the end"
}

; CHECK-LABEL: Call graph node <<null function>>
; CHECK-NEXT: calls function 'catches'
; CHECK-NEXT: calls function 'personality'
; CHECK: Call graph node for function: 'catches'
; CHECK-NEXT: calls function 'tangle'
; CHECK: Call graph node for function: 'personality'
; CHECK-NEXT: calls external node
; CHECK: Call graph node for function: 'tangle'
; CHECK-SAME: #uses=1
declare i32 @personality(...)
