declare void @g() convergent
declare token @llvm.experimental.convergence.anchor()
declare token @llvm.experimental.convergence.entry()
declare token @llvm.experimental.convergence.loop()

;; valid
define void @f(i1 %c) convergent {
  %outer = call token @llvm.experimental.convergence.entry()
  br label %head
head:
  %inner = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  br label %body
body:
  call void @g() [ "convergencectrl"(token %inner) ]
  br i1 %c, label %head, label %done
done:
  call void @g() [ "convergencectrl"(token %outer) ]
  ret void
}
;; valid
define void @f() { %t = call token @llvm.experimental.convergence.anchor()  call void @f() [ "convergencectrl"(token %t) ]  ret void }
;; error: of a `convergent` function
define void @f() { %t = call token @llvm.experimental.convergence.entry()  ret void }
;; error: or none does
define void @f() { %t = call token @llvm.experimental.convergence.anchor()  call void @g()  ret void }
;; error: must nest
define void @f() {
  %a = call token @llvm.experimental.convergence.anchor()
  %b = call token @llvm.experimental.convergence.anchor()
  call void @g() [ "convergencectrl"(token %a) ]
  br label %next
next:
  call void @g() [ "convergencectrl"(token %b) ]
  ret void
}
;; error: only the loop intrinsic
define void @f() {
  %a = call token @llvm.experimental.convergence.anchor()
  br label %again
again:
  call void @g() [ "convergencectrl"(token %a) ]
  br label %again
}
;; error: must dominate all its blocks
define void @f(i1 %c) {
  %a = call token @llvm.experimental.convergence.anchor()
  br i1 %c, label %left, label %right
left:
  %b = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %a) ]
  br label %right
right:
  br label %left
}
