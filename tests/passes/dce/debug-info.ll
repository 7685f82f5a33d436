; RUN: -passes=dce

; A variable stays visible when DWARF can redo the erased instructions.
; CHECK-LABEL: define void @f(
; CHECK-NEXT: #dbg_value(i32 %x, {{.*}}, !DIExpression(DW_OP_plus_uconst, 4, DW_OP_stack_value)
; CHECK-NEXT: #dbg_value(!DIArgList(i32 %x, i32 %y), {{.*}}, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_plus_uconst, 4, DW_OP_LLVM_arg, 1, DW_OP_mul, DW_OP_stack_value)
; CHECK-NEXT: #dbg_value(i32 poison,
; CHECK-NEXT: #dbg_declare(ptr %p, {{.*}}, !DIExpression(DW_OP_plus_uconst, 12)
; CHECK-NEXT: ret void
define void @f(i32 %x, i32 %y, ptr %p) !dbg !3 {
  %sum = add i32 %x, 4
    #dbg_value(i32 %sum, !5, !DIExpression(), !7)
  %product = mul i32 %sum, %y
    #dbg_value(i32 %product, !5, !DIExpression(), !7)
  %loaded = load i32, ptr %p
    #dbg_value(i32 %loaded, !5, !DIExpression(), !7)
  %field = getelementptr i32, ptr %p, i64 3
    #dbg_declare(ptr %field, !5, !DIExpression(), !7)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{null})
!5 = !DILocalVariable(name: "v", scope: !3, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
