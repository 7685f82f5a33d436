; RUN: -passes=objc-arc-expand

; CHECK-LABEL: @retained(
; CHECK: call ptr @llvm.objc.retain(ptr %object)
; CHECK: ret ptr %object
define ptr @retained(ptr %object) {
  %same = call ptr @llvm.objc.retain(ptr %object)
  ret ptr %same
}

declare ptr @llvm.objc.retain(ptr)
