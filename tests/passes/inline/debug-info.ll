; RUN: -passes=inline
; RUN: -passes=always-inline

define internal i32 @callee(i32 %x) alwaysinline !dbg !3 {
    #dbg_value(i32 %x, !5, !DIExpression(), !6)
  %twice = add i32 %x, %x, !dbg !6
  ret i32 %twice, !dbg !6
}

; CHECK-LABEL: define i32 @caller(
; CHECK-NEXT: #dbg_value(i32 %y, {{.*}}, [[INNER:![0-9]+]])
; CHECK-NEXT: add i32 %y, %y, !dbg [[INNER]]
; CHECK: [[INNER]] = !DILocation(line: 2, scope: {{.*}}, inlinedAt: [[SITE:![0-9]+]])
; CHECK: [[SITE]] = distinct !DILocation(line: 9,
define i32 @caller(i32 %y) !dbg !7 {
  %r = call i32 @callee(i32 %y), !dbg !8
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "callee", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{null})
!5 = !DILocalVariable(name: "x", arg: 1, scope: !3)
!6 = !DILocation(line: 2, scope: !3)
!7 = distinct !DISubprogram(name: "caller", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!8 = !DILocation(line: 9, scope: !7)
