; RUN: -passes=always-inline

define internal i32 @has(i32 %bit) alwaysinline {
  callbr void asm sideeffect "# $0", "i,!i"(i32 %bit) to label %yes [label %no]
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: define i32 @twice()
; CHECK: callbr void asm sideeffect "# $0", "i,!i"(i32 3)
; CHECK: callbr void asm sideeffect "# $0", "i,!i"(i32 5)
; CHECK-NOT: @has
define i32 @twice() {
  %a = call i32 @has(i32 3)
  %b = call i32 @has(i32 5)
  %sum = add i32 %a, %b
  ret i32 %sum
}

define internal i32 @get(ptr %p) alwaysinline {
entry:
  %value = callbr i32 asm "", "=r,r,!i,!i"(ptr %p) to label %done [label %fault, label %done]
fault:
  %negated = sub i32 0, %value
  br label %done
done:
  %result = phi i32 [ %value, %entry ], [ %value, %entry ], [ %negated, %fault ]
  ret i32 %result
}

declare i32 @personality(...)

; CHECK-LABEL: define i32 @outputs(
; CHECK-NEXT: %value = callbr i32 asm "", "=r,r,!i,!i"(ptr %p)
; CHECK-NEXT: to label %done [label %fault, label %done]
; CHECK: %result = phi i32 [ %value, %0 ], [ %value, %0 ], [ %negated, %fault ]
; CHECK: ret i32 %result
define i32 @outputs(ptr %p) personality ptr @personality {
  %got = invoke i32 @get(ptr %p) to label %normal unwind label %handler
normal:
  ret i32 %got
handler:
  %exception = landingpad ptr cleanup
  resume ptr %exception
}
