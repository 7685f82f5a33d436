; Two functions with mangled names, the first with source locations.

define i32 @_ZN4demo4nextEi(i32 %x) !dbg !3 {
  %sum = add i32 %x, 1, !dbg !5
  %square = mul i32 %sum, %sum, !dbg !6
  ret i32 %square, !dbg !6
}

define i32 @_ZN4demo5other17h0123456789abcdefE(i32 %y) {
  %less = sub i32 %y, 1
  ret i32 %less
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "demo.cpp", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "next", file: !1, line: 3, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 4, column: 15, scope: !3)
!6 = !DILocation(line: 5, column: 7, scope: !3)
