; RUN: -passes=simple-loop-unswitch

declare void @together() convergent

; The exit needs the token, so it cannot be taken before the loop.
; UNCHANGED: @token_used_after_the_loop
define void @token_used_after_the_loop(i1 %stays) convergent {
entry:
  br label %loop
loop:
  %group = call token @llvm.experimental.convergence.anchor()
  br i1 %stays, label %loop, label %done
done:
  call void @together() [ "convergencectrl"(token %group) ]
  ret void
}
