; RUN: -passes=always-inline
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @work(i32)

define internal void @cleans() alwaysinline personality ptr @__CxxFrameHandler3 {
  invoke void @work(i32 1) to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @work(i32 2) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}

; The call in the first cleanup cannot unwind to the caller, since that cleanup unwinds to the catchswitch.
define void @catches() alwaysinline personality ptr @__CxxFrameHandler3 {
  invoke void @work(i32 1) to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @work(i32 2) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %caught = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @work(i32 3) [ "funclet"(token %caught) ]
  catchret from %caught to label %done
done:
  ret void
}

; CHECK-LABEL: define void @invokes_cleanup(
; CHECK: invoke void @work(i32 2) [ "funclet"(token %pad) ]
; CHECK-NEXT: unwind label %outer
; CHECK: cleanupret from %pad unwind label %outer
; CHECK: phi i32 [ %n, %cleanup ], [ %n,
define void @invokes_cleanup(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @cleans() to label %end unwind label %outer
outer:
  %state = phi i32 [ %n, %entry ]
  %own = cleanuppad within none []
  call void @work(i32 %state) [ "funclet"(token %own) ]
  cleanupret from %own unwind to caller
end:
  ret void
}

; CHECK-LABEL: define void @invokes_catch(
; CHECK: call void @work(i32 2) [ "funclet"(token %pad) ]
; CHECK: catchswitch within none [label %catch] unwind label %outer
; CHECK: invoke void @work(i32 3) [ "funclet"(token %caught) ]
; CHECK-NEXT: unwind label %outer
define void @invokes_catch() personality ptr @__CxxFrameHandler3 {
  invoke void @catches() to label %end unwind label %outer
outer:
  %own = cleanuppad within none []
  cleanupret from %own unwind to caller
end:
  ret void
}

; CHECK-LABEL: define void @within_cleanup(
; CHECK: invoke void @work(i32 1) [ "funclet"(token %own) ]
; CHECK: %pad = cleanuppad within %own []
; CHECK-NEXT: call void @work(i32 2) [ "funclet"(token %pad) ]
; CHECK-NEXT: unreachable
; CHECK: call void @catches() [ "funclet"(token %own) ]
define void @within_cleanup() personality ptr @__CxxFrameHandler3 {
  invoke void @work(i32 0) to label %end unwind label %inner
inner:
  %own = cleanuppad within none []
  call void @cleans() [ "funclet"(token %own) ]
  call void @catches() [ "funclet"(token %own) ]
  cleanupret from %own unwind label %outer
outer:
  %last = cleanuppad within none []
  cleanupret from %last unwind to caller
end:
  ret void
}

define internal void @throws(ptr %exception) alwaysinline {
  call void @llvm.wasm.throw(i32 0, ptr %exception)
  unreachable
}

; CHECK-LABEL: define void @invokes_intrinsic(
; CHECK-NEXT: invoke void @llvm.wasm.throw(i32 0, ptr %exception)
define void @invokes_intrinsic(ptr %exception) personality ptr @__CxxFrameHandler3 {
  invoke void @throws(ptr %exception) to label %end unwind label %outer
outer:
  %own = cleanuppad within none []
  cleanupret from %own unwind to caller
end:
  ret void
}
