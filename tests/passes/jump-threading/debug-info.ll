; RUN: -passes=jump-threading

; A variable follows its value into the copy. Past the copies it has no value, since only it would need a phi.
; CHECK-LABEL: @variable(
; CHECK: side:
; CHECK-NEXT: #dbg_value(i1 true,
; CHECK: join:
; CHECK-NEXT: #dbg_value(i1 %d,
; CHECK: yes:
; CHECK-NEXT: #dbg_value(i1 poison,
; CHECK-NEXT: ret void
define void @variable(i1 %c, i1 %d, i1 %e) !dbg !3 {
entry:
  br i1 %c, label %side, label %other
side:
  br label %join
other:
  br i1 %e, label %join, label %no
join:
  %x = phi i1 [ true, %side ], [ %d, %other ]
    #dbg_value(i1 %x, !4, !DIExpression(), !5)
  br i1 %x, label %yes, label %no
yes:
    #dbg_value(i1 %x, !4, !DIExpression(), !5)
  ret void
no:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "flag.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "variable", file: !1, type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
