; RUN: -passes=mem2reg

; One element is not the whole of an array whose length is unknown.
; CHECK: #dbg_value(i32 poison,
; CHECK-NEXT: ret i32 7
define i32 @first(i32 %n) !dbg !3 {
  %array = alloca i32, i32 %n
    #dbg_declare(ptr %array, !4, !DIExpression(), !DILocation(line: 1, scope: !3))
  store i32 7, ptr %array
  %first = load i32, ptr %array
  ret i32 %first
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "first", unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "array", scope: !3, type: !5)
!5 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, elements: !{!DISubrange(count: -1)})
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
