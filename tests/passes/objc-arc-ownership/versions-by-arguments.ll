; There are at most two copies, and none for a call that does not keep the receiver alive.
; A block's calls choose from the last to the first.
; RUN: -passes=objc-arc-ownership

declare void @use(ptr)
declare ptr @objc_alloc(ptr)

; UNCHANGED: @method
define void @method(ptr %self, ptr %a, ptr %b) {
  call ptr @llvm.objc.retain(ptr %self)
  call ptr @llvm.objc.retain(ptr %a)
  call ptr @llvm.objc.retain(ptr %b)
  call void @use(ptr %self)
  call void @llvm.objc.release(ptr %b)
  call void @llvm.objc.release(ptr %a)
  call void @llvm.objc.release(ptr %self)
  ret void
}

; CHECK-LABEL: define void @caller(
; CHECK: call void [[SECOND:@method.borrowed.\d+]](ptr %owned, ptr %owned, ptr %unowned)
; CHECK-NEXT: call void [[SECOND]](ptr %owned, ptr %unowned, ptr %unowned)
; CHECK-NEXT: call void @method.borrowed(ptr %owned, ptr %owned, ptr %owned)
; CHECK-NEXT: call void @method(ptr %unowned, ptr %owned, ptr %owned)
define void @caller(ptr %class, ptr %unowned) {
  %owned = call ptr @objc_alloc(ptr %class)
  call void @method(ptr %owned, ptr %owned, ptr %unowned)
  call void @method(ptr %owned, ptr %unowned, ptr %unowned)
  call void @method(ptr %owned, ptr %owned, ptr %owned)
  call void @method(ptr %unowned, ptr %owned, ptr %owned)
  call void @llvm.objc.release(ptr %owned)
  ret void
}

; CHECK-LABEL: define internal void @method.borrowed(
; CHECK-NEXT: call void @use(ptr %self)
; CHECK-NEXT: ret void
; CHECK: define internal void [[SECOND]](
; CHECK-NEXT: @llvm.objc.retain(ptr %a)
; CHECK-NEXT: @llvm.objc.retain(ptr %b)
; CHECK-NEXT: call void @use(ptr %self)
