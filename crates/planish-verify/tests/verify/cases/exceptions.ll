declare void @g()
declare i32 @__CxxFrameHandler3(...)
declare void @llvm.objc.release(ptr)

;; valid
define void @f() personality ptr @__CxxFrameHandler3 {
  invoke void @g() to label %done unwind label %dispatch
dispatch: %s = catchswitch within none [label %catch] unwind label %outer
catch: %c = catchpad within %s []
  invoke void @g() [ "funclet"(token %c) ] to label %leave unwind label %inner
inner: %i = cleanuppad within %c []  cleanupret from %i unwind label %outer
leave: catchret from %c to label %done
outer: %o = cleanuppad within none []  cleanupret from %o unwind to caller
done: call void @llvm.objc.release(ptr null)  ret void
}
;; error: needs a function with a personality
define void @f() { resume i8 0 }
;; error: must unwind to an exception pad
define void @f() personality ptr @g { invoke void @g() to label %a unwind label %b  a: ret void  b: ret void }
;; error: can only be entered by unwinding
define void @f() personality ptr @g { br label %a  a: %e = landingpad i8 cleanup  ret void }
;; error: must have the same type
define void @f() personality ptr @g { ret void  a: %e = landingpad i8 cleanup  resume i16 0 }
;; error: needs `cleanup` or a clause
define void @f() personality ptr @g { ret void  a: %e = landingpad i8  ret void }
;; error: must start with a `catchpad`
define void @f() personality ptr @g {
  ret void
a: %s = catchswitch within none [label %b] unwind to caller
b: ret void
}
;; error: cannot be nested in itself
define void @f() personality ptr @g { ret void  a: %p = cleanuppad within %p []  unreachable }
;; error: raised within it
define void @f() personality ptr @g {
  ret void
a: %p = cleanuppad within none []  invoke void @g() [ "funclet"(token %p) ] to label %b unwind label %a
b: unreachable
}
;; error: must go to the same place
define void @f(i1 %c) personality ptr @g {
  ret void
a: %p = cleanuppad within none []  br i1 %c, label %left, label %right
left: cleanupret from %p unwind to caller
right: cleanupret from %p unwind label %b
b: %q = cleanuppad within none []  unreachable
}
;; error: where its `catchswitch` does
define void @f() personality ptr @g {
  ret void
a: %s = catchswitch within none [label %catch] unwind to caller
catch: %c = catchpad within %s []  invoke void @g() [ "funclet"(token %c) ] to label %end unwind label %b
b: %q = cleanuppad within none []  unreachable
end: unreachable
}
;; error: each other's exceptions
define void @f() personality ptr @g {
  ret void
a: %p = cleanuppad within none []  cleanupret from %p unwind label %b
b: %q = cleanuppad within none []  cleanupret from %q unwind label %a
}
;; error: can enter only one pad
define void @f() personality ptr @g {
  ret void
a: %p = cleanuppad within none []  invoke void @g() to label %end unwind label %b
b: %q = cleanuppad within %p []  unreachable
end: unreachable
}
;; error: needs a "funclet" bundle
define void @f() personality ptr @__CxxFrameHandler3 {
  invoke void @g() to label %done unwind label %a
a: %p = cleanuppad within none []  br label %b
b: call void @llvm.objc.release(ptr null)  cleanupret from %p unwind to caller
done: ret void
}
