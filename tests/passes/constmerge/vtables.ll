; Equal vtables of different classes keep their own types.
; RUN: -passes=constmerge,globalopt

; CHECK: @a = internal unnamed_addr constant [1 x ptr] [ptr @method], !type
; CHECK: @b = internal unnamed_addr constant [1 x ptr] [ptr @method], !type
@a = internal unnamed_addr constant [1 x ptr] [ptr @method], !type !0
@b = internal unnamed_addr constant [1 x ptr] [ptr @method], !type !1
@objects = global [2 x ptr] [ptr @a, ptr @b]
declare void @method()

!0 = !{i64 0, !"A"}
!1 = !{i64 0, !"B"}
