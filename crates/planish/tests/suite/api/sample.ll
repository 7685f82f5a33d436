declare i32 @other(i32)
declare void @llvm.experimental.noalias.scope.decl(metadata)

define i32 @f(i32 noundef %n, ptr nonnull %p) !dbg !3 {
entry:
  #dbg_value(i32 %n, !4, !DIExpression(), !8)
  switch i32 %n, label %head [ i32 0, label %exit
                               i32 1, label %exit ]
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  #dbg_label(!7, !9)
  call void @llvm.experimental.noalias.scope.decl(metadata !12)
  %x = load i32, ptr %p, !alias.scope !12, !noalias !15, !dbg !9
  #dbg_value(i32 %x, !6, !DIExpression(), !9)
  %found = icmp eq i32 %x, %n, !dbg !17
  br i1 %found, label %early, label %latch
latch:
  %next = add nsw i32 %i, 1, !dbg !9
  store i32 %next, ptr %p, !DIAssignID !20
  #dbg_assign(i32 %next, !6, !DIExpression(), !20, ptr %p, !DIExpression(), !9)
  %more = icmp slt i32 %next, %n
  br i1 %more, label %head, label %exit, !llvm.loop !10
early:
  #dbg_value(i32 %x, !6, !DIExpression(), !9)
  %unused = mul i32 %n, 3
  ret i32 %i
exit:
  %result = phi i32 [ -1, %entry ], [ -1, %entry ], [ %next, %latch ]
  ret i32 %result
}

define i32 @g(i32 %a) {
start:
  %b = call i32 @f(i32 %a, ptr null)
  ret i32 %b
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition, retainedNodes: !{!4, !6, !7})
!4 = !DILocalVariable(name: "n", arg: 1, scope: !3, type: !21)
!5 = distinct !DILexicalBlock(scope: !3, file: !2, line: 2)
!6 = !DILocalVariable(name: "x", scope: !5, type: !21)
!7 = !DILabel(scope: !5, name: "again", file: !2, line: 2)
!8 = !DILocation(line: 1, scope: !3)
!9 = !DILocation(line: 2, scope: !5)
!10 = distinct !{!10, !9, !11}
!11 = !{!"llvm.loop.mustprogress"}
!12 = !{!13}
!13 = distinct !{!13, !14}
!14 = distinct !{!14}
!15 = !{!16}
!16 = distinct !{!16, !14}
!17 = !DILocation(line: 9, scope: !18, inlinedAt: !9)
!18 = distinct !DILexicalBlock(scope: !19, file: !2, line: 9)
!19 = distinct !DISubprogram(name: "inlined", unit: !1, spFlags: DISPFlagDefinition)
!20 = distinct !DIAssignID()
!21 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
