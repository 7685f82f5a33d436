; RUN: -passes=globalopt,globaldce
target triple = "x86_64-unknown-linux-gnu"

; CHECK: @overlapping = internal
; CHECK: @indexed = internal
; CHECK-NEXT: @state.at4 = internal unnamed_addr global i32 2, align 4, !dbg [[PART:![0-9]+]]
; CHECK-NOT: @state
@state = internal global { i32, i32, i64 } { i32 10, i32 2, i64 0 }, align 8, !dbg !3
@overlapping = internal global [2 x i32] zeroinitializer
@indexed = internal global [2 x i32] zeroinitializer

; CHECK-LABEL: @step(
; CHECK-NEXT: %old = load i32, ptr @state.at4
; CHECK-NEXT: %new = add i32 %old, 10
; CHECK-NEXT: store i32 %new, ptr @state.at4
; CHECK-NEXT: ret i32 %new
define i32 @step(i64 %unread) {
  %stride = load i32, ptr @state
  %old = load i32, ptr getelementptr (i8, ptr @state, i64 4)
  %new = add i32 %old, %stride
  store i32 %new, ptr getelementptr (i8, ptr @state, i64 4)
  store i64 %unread, ptr getelementptr (i8, ptr @state, i64 8)
  ret i32 %new
}

; UNCHANGED: @whole
define i32 @whole(i64 %both) {
  store i64 %both, ptr @overlapping
  %high = load i32, ptr getelementptr (i8, ptr @overlapping, i64 4)
  %place = getelementptr i32, ptr @indexed, i64 %both
  store i32 %high, ptr %place
  %first = load i32, ptr @indexed
  ret i32 %first
}

; CHECK: [[PART]] = !DIGlobalVariableExpression(var: {{.*}}, expr: !DIExpression(DW_OP_LLVM_fragment, 32, 32))
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!3})
!1 = !DIFile(filename: "split.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIGlobalVariableExpression(var: !4, expr: !DIExpression())
!4 = distinct !DIGlobalVariable(name: "state", scope: !0, file: !1, type: !5, isLocal: true, isDefinition: true)
!5 = !DICompositeType(tag: DW_TAG_structure_type, name: "State", size: 128, elements: !{})
