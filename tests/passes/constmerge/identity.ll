; RUN: -passes=constmerge
; PRECISE-OUTPUT:

@first = private unnamed_addr constant [3 x i8] c"ab\00"
;> @first = private unnamed_addr constant [3 x i8] c"ab\00", align 8
@second = private unnamed_addr constant [3 x i8] c"ab\00", align 8
;> erased
; The program may compare these two addresses.
@named = internal constant i32 1
@also_named = internal constant i32 1
@writable = internal unnamed_addr global i32 2
@also_writable = internal unnamed_addr global i32 2
@here = private unnamed_addr constant i32 3, section "here"
@there = private unnamed_addr constant i32 3, section "there"
@all = constant [8 x ptr] [ptr @first, ptr @second, ptr @named, ptr @also_named, ptr @writable, ptr @also_writable, ptr @here, ptr @there]
;> @all = constant [8 x ptr] [ptr @first, ptr @first, ptr @named, ptr @also_named, ptr @writable, ptr @also_writable, ptr @here, ptr @there]
