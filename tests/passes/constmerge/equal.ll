; RUN: -passes=constmerge

; CHECK: @first = private unnamed_addr constant [2 x i8] c"a\00", align 8
; CHECK-NEXT: @compared = private constant
; CHECK-NEXT: @pinned = private
; CHECK-NEXT: @all = global [3 x ptr] [ptr @first, ptr @first, ptr @compared]
@first = private unnamed_addr constant [2 x i8] c"a\00", align 1
@second = private unnamed_addr constant [2 x i8] c"a\00", align 8
@compared = private constant [2 x i8] c"a\00"
@pinned = private unnamed_addr constant [2 x i8] c"a\00"
@all = global [3 x ptr] [ptr @first, ptr @second, ptr @compared]
@llvm.used = appending global [1 x ptr] [ptr @pinned], section "llvm.metadata"
