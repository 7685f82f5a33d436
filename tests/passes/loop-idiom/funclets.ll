; The code generator drops a funclet from the first call in it that has no `funclet` bundle.
; RUN: -passes=loop-idiom
target triple = "x86_64-pc-windows-msvc"

declare void @may_throw()
declare i32 @__CxxFrameHandler3(...)

; UNCHANGED: @length_in_cleanup
define void @length_in_cleanup(ptr %text, ptr %out) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_throw() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  br label %loop
loop:
  %i = phi i64 [ 0, %cleanup ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %text, i64 %i
  %byte = load i8, ptr %at
  %next = add i64 %i, 1
  %is_end = icmp eq i8 %byte, 0
  br i1 %is_end, label %exit, label %loop
exit:
  store i64 %i, ptr %out
  cleanupret from %pad unwind to caller
done:
  ret void
}
