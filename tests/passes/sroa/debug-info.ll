; RUN: -passes=sroa

; CHECK-LABEL: define i32 @f(
; CHECK-NEXT: #dbg_value(i32 %x, [[V:![0-9]+]], !DIExpression(DW_OP_LLVM_fragment, 0, 32)
; CHECK-NEXT: #dbg_value(i32 %y, [[V]], !DIExpression(DW_OP_LLVM_fragment, 32, 32)
; CHECK-NEXT: add i32 %x, %y
define i32 @f(i32 %x, i32 %y) !dbg !3 {
  %a = alloca [2 x i32]
    #dbg_declare(ptr %a, !5, !DIExpression(), !7)
  %second = getelementptr i32, ptr %a, i64 1
  store i32 %x, ptr %a
  store i32 %y, ptr %second
  %u = load i32, ptr %a
  %v = load i32, ptr %second
  %sum = add i32 %u, %v
  ret i32 %sum
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{null})
!5 = !DILocalVariable(name: "v", scope: !3, type: !6)
!6 = !DIDerivedType(tag: DW_TAG_typedef, name: "pair", baseType: !8)
!7 = !DILocation(line: 1, scope: !3)
!8 = !DICompositeType(tag: DW_TAG_structure_type, size: 64)
