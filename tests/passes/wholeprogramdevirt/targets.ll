; RUN: -passes=wholeprogramdevirt

; Shape has `area`, which is pure, and `name`. Square overrides both. Tile is a Square, and a Shape at its second address point.
@shape = internal constant [4 x ptr] [ptr null, ptr null, ptr @__cxa_pure_virtual, ptr @shape_name], !type !0, !vcall_visibility !9
@square = internal constant [4 x ptr] [ptr null, ptr null, ptr @area, ptr @square_name], !type !0, !type !1, !vcall_visibility !9
@tile = internal constant { [3 x ptr], [4 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @shape_name], [4 x ptr] [ptr null, ptr null, ptr @area_alias, ptr @square_name] }, !type !2, !type !3, !vcall_visibility !9
@area_alias = internal alias i32 (ptr), ptr @area

@relative = internal constant [4 x i32] [i32 0, i32 0,
  i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @area to i64), i64 ptrtoint (ptr getelementptr (i8, ptr @relative, i64 8) to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @area to i64), i64 ptrtoint (ptr @relative to i64)) to i32)], !type !4, !vcall_visibility !9
@writable = internal global [1 x ptr] [ptr @area], !type !5, !vcall_visibility !9

declare void @__cxa_pure_virtual()
declare i32 @shape_name(ptr)
declare i32 @square_name(ptr)
define internal i32 @area(ptr %this) {
  ret i32 4
}

; CHECK-LABEL: define i32 @one_target(
; CHECK: call i32 @area(ptr %object)
define i32 @one_target(ptr %object) {
  %vtable = load ptr, ptr %object
  %is = call i1 @llvm.type.test(ptr %vtable, metadata !"Shape")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  %result = call i32 %f(ptr %object)
  ret i32 %result
}

; Only on one path is the object known to be a Square.
; CHECK-LABEL: define i32 @known_on_one_path(
; CHECK: %narrow = call i32 @square_name(ptr %object)
; CHECK: %wide = call i32 %f(ptr %object)
define i32 @known_on_one_path(ptr %object, i1 %is_square) {
  %vtable = load ptr, ptr %object
  %is = call i1 @llvm.type.test(ptr %vtable, metadata !"Shape")
  call void @llvm.assume(i1 %is)
  %slot = getelementptr inbounds ptr, ptr %vtable, i64 1
  %f = load ptr, ptr %slot
  %is_too = call i1 @llvm.type.test(ptr %vtable, metadata !"Square")
  br i1 %is_square, label %square, label %any
square:
  call void @llvm.assume(i1 %is_too)
  %narrow = call i32 %f(ptr %object)
  br label %any
any:
  %wide = call i32 %f(ptr %object)
  ret i32 %wide
}

; CHECK-LABEL: define i32 @checked_loads(
; CHECK: %a = call i32 @square_name(ptr %object)
; CHECK: %b = call i32 @area(ptr %object)
define i32 @checked_loads(ptr %object, ptr %vtable, ptr %other) {
  %pair = call { ptr, i1 } @llvm.type.checked.load(ptr %vtable, i32 8, metadata !"Square")
  %f = extractvalue { ptr, i1 } %pair, 0
  %a = call i32 %f(ptr %object)
  %relative = call { ptr, i1 } @llvm.type.checked.load.relative(ptr %other, i32 0, metadata !"Relative")
  %g = extractvalue { ptr, i1 } %relative, 0
  %b = call i32 %g(ptr %object)
  ret i32 %b
}

; The second entry is relative to another place.
; CHECK-LABEL: define i32 @relative_loads(
; CHECK: %a = call i32 @area(ptr %object)
; CHECK: %b = call i32 %g(ptr %object)
define i32 @relative_loads(ptr %object, ptr %vtable) {
  %is = call i1 @llvm.type.test(ptr %vtable, metadata !"Relative")
  call void @llvm.assume(i1 %is)
  %f = call ptr @llvm.load.relative.i32(ptr %vtable, i32 0)
  %a = call i32 %f(ptr %object)
  %g = call ptr @llvm.load.relative.i32(ptr %vtable, i32 4)
  %b = call i32 %g(ptr %object)
  ret i32 %b
}

; UNCHANGED: @not_assumed
define i32 @not_assumed(ptr %object, ptr %vtable) {
  %is = call i1 @llvm.type.test(ptr %vtable, metadata !"Shape")
  %f = load ptr, ptr %vtable
  %result = call i32 %f(ptr %object)
  ret i32 %result
}

; UNCHANGED: @not_constant
define i32 @not_constant(ptr %object, ptr %vtable) {
  %is = call i1 @llvm.type.test(ptr %vtable, metadata !"Writable")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  %result = call i32 %f(ptr %object)
  ret i32 %result
}

; UNCHANGED: @authenticated
define i32 @authenticated(ptr %object, ptr %vtable) {
  %is = call i1 @llvm.type.test(ptr %vtable, metadata !"Shape")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  %result = call i32 %f(ptr %object) [ "ptrauth"(i32 0, i64 7) ]
  ret i32 %result
}

; UNCHANGED: @not_optimized
define i32 @not_optimized(ptr %object, ptr %vtable) noinline optnone {
  %is = call i1 @llvm.type.test(ptr %vtable, metadata !"Shape")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  %result = call i32 %f(ptr %object)
  ret i32 %result
}

!0 = !{i64 16, !"Shape"}
!1 = !{i64 16, !"Square"}
!2 = !{i64 40, !"Shape"}
!3 = !{i64 40, !"Square"}
!4 = !{i64 8, !"Relative"}
!5 = !{i64 0, !"Writable"}
!9 = !{i64 1}
