; A count that only a guard's fallback needs is taken there.
; RUN: -passes=objc-arc-ownership
; PRECISE-OUTPUT:

declare ptr @objc_msgSend(ptr, ptr, ...)
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
declare void @unknown()

; Only the send's result is released.
define i32 @getter(ptr %object, ptr %selector, i1 %passes) {
entry:
  br i1 %passes, label %inlined, label %fallback
inlined:
  %field = load ptr, ptr %object
  %retained = call ptr @llvm.objc.retain(ptr %field)
  br label %join
fallback:
  %sent = call ptr @objc_msgSend(ptr %object, ptr %selector) cold [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  br label %join
join:
  %result = phi ptr [ %field, %inlined ], [ %sent, %fallback ]
  %value = load i32, ptr %result
  call void @llvm.objc.release(ptr %result)
  ret i32 %value
}
;> define i32 @getter(ptr %object, ptr %selector, i1 %passes) {
;> entry:
;>   br i1 %passes, label %inlined, label %fallback
;> inlined:
;>   %field = load ptr, ptr %object, align 8
;>   br label %join
;> fallback:
;>   %sent = call ptr @objc_msgSend(ptr %object, ptr %selector) cold [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
;>   br label %join
;> join:
;>   %0 = phi i1 [ false, %inlined ], [ true, %fallback ]
;>   %result = phi ptr [ %field, %inlined ], [ %sent, %fallback ]
;>   %value = load i32, ptr %result, align 4
;>   br i1 %0, label %join.then, label %join.cont, !prof !N
;> join.then:
;>   call void @llvm.objc.release(ptr %result)
;>   br label %join.cont
;> join.cont:
;>   ret i32 %value
;> }

; The first fallback that runs takes both counts. Releasing one may free the other's object.
define void @loop(ptr %outer, ptr %inner, ptr %selector, ptr %flags) {
entry:
  %0 = call ptr @llvm.objc.retain(ptr %outer)
  %1 = call ptr @llvm.objc.retain(ptr %inner)
  br label %head
head:
  %passes = load volatile i1, ptr %flags
  br i1 %passes, label %latch, label %fallback
fallback:
  call void @objc_msgSend(ptr %inner, ptr %selector) cold
  br label %latch
latch:
  %again = load volatile i1, ptr %flags
  br i1 %again, label %head, label %exit
exit:
  call void @llvm.objc.release(ptr %inner)
  call void @llvm.objc.release(ptr %outer)
  ret void
}
;> define void @loop(ptr %outer, ptr %inner, ptr %selector, ptr %flags) {
;> entry:
;>   br label %head
;> head:
;>   %0 = phi i1 [ false, %entry ], [ %4, %latch ]
;>   %1 = phi i1 [ false, %entry ], [ %5, %latch ]
;>   %passes = load volatile i1, ptr %flags, align 1
;>   br i1 %passes, label %latch, label %fallback
;> fallback:
;>   br i1 %1, label %fallback.cont, label %fallback.then, !prof !N
;> fallback.then:
;>   %2 = tail call ptr @llvm.objc.retain(ptr %outer) nounwind
;>   br label %fallback.cont
;> fallback.cont:
;>   br i1 %0, label %fallback.cont.cont, label %fallback.cont.then, !prof !N
;> fallback.cont.then:
;>   %3 = tail call ptr @llvm.objc.retain(ptr %inner) nounwind
;>   br label %fallback.cont.cont
;> fallback.cont.cont:
;>   call void @objc_msgSend(ptr %inner, ptr %selector) cold
;>   br label %latch
;> latch:
;>   %4 = phi i1 [ %0, %head ], [ true, %fallback.cont.cont ]
;>   %5 = phi i1 [ %1, %head ], [ true, %fallback.cont.cont ]
;>   %again = load volatile i1, ptr %flags, align 1
;>   br i1 %again, label %head, label %exit
;> exit:
;>   br i1 %4, label %exit.then2, label %exit.cont1, !prof !N
;> exit.then2:
;>   br i1 %5, label %exit.then.cont, label %exit.then.then, !prof !N
;> exit.then.then:
;>   %6 = tail call ptr @llvm.objc.retain(ptr %outer) nounwind
;>   br label %exit.then.cont
;> exit.then.cont:
;>   call void @llvm.objc.release(ptr %inner)
;>   br label %exit.cont1
;> exit.cont1:
;>   %7 = phi i1 [ true, %exit.then.cont ], [ %5, %exit ]
;>   br i1 %7, label %exit.then, label %exit.cont, !prof !N
;> exit.then:
;>   call void @llvm.objc.release(ptr %outer)
;>   br label %exit.cont
;> exit.cont:
;>   ret void
;> }

; Any other decrement keeps the count.
define void @needed_anyway(ptr %object, ptr %selector, i1 %passes) {
entry:
  %0 = call ptr @llvm.objc.retain(ptr %object)
  br i1 %passes, label %join, label %fallback
fallback:
  call void @objc_msgSend(ptr %object, ptr %selector) cold
  br label %join
join:
  call void @unknown()
  call void @llvm.objc.release(ptr %object)
  ret void
}
;> unchanged

; Two nodes are held at once, so one flag cannot stand for the count.
define void @walk(ptr %first, ptr %selector, i1 %passes) {
entry:
  %0 = call ptr @llvm.objc.retain(ptr %first)
  br label %head
head:
  %node = phi ptr [ %first, %entry ], [ %next, %join ]
  br i1 %passes, label %inlined, label %fallback
inlined:
  %field = load ptr, ptr %node
  %1 = call ptr @llvm.objc.retain(ptr %field)
  br label %join
fallback:
  %sent = call ptr @objc_msgSend(ptr %node, ptr %selector) cold [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  br label %join
join:
  %next = phi ptr [ %field, %inlined ], [ %sent, %fallback ]
  call void @llvm.objc.release(ptr %node)
  %is_last = icmp eq ptr %next, null
  br i1 %is_last, label %exit, label %head
exit:
  ret void
}
;> unchanged
