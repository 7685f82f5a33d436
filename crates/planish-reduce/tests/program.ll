; A little of everything that the reducer must take apart.
source_filename = "program.c"

$shared = comdat any

@table = internal constant [3 x i32] [i32 5, i32 77, i32 9], align 4
@counter = dso_local global i32 1, section ".counters"
@targets = constant [2 x ptr] [ptr blockaddress(@jump, %left), ptr blockaddress(@jump, %right)]
@llvm.used = appending global [1 x ptr] [ptr @shared], section "llvm.metadata"
@other_name = alias i32 (ptr, i32), ptr @sum

define internal fastcc i32 @sum(ptr noundef %p, i32 %n) !dbg !4 {
entry:
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 %n, ptr %slot
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %total = phi i32 [ 0, %entry ], [ %new, %latch ]
  %at = getelementptr inbounds [3 x i32], ptr %p, i32 0, i32 %i
  %x = load i32, ptr %at, !tbaa !7
    #dbg_value(i32 %x, !5, !DIExpression(), !6)
  switch i32 %x, label %latch [ i32 1, label %divide  i32 2, label %divide  i32 3, label %done ]
divide:
  %limit = load i32, ptr %slot
  %q = udiv exact i32 %total, %limit, !dbg !6
  store volatile i32 %q, ptr @counter
  br label %latch
orphan:
  %self = add i32 %self, %x
  br label %latch
latch:
  %new = phi i32 [ %x, %loop ], [ %q, %divide ], [ %self, %orphan ]
  %next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %total
}

define i32 @main() #0 personality ptr @personality {
  %r = invoke fastcc i32 @sum(ptr noundef @table, i32 3) to label %good unwind label %bad
good:
  %s = call i32 (i32, ...) @shared(i32 %r, double noundef 1.0)
  ret i32 %s
bad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

define linkonce_odr i32 @shared(i32 returned %n, ...) comdat {
  %less = sub i32 %n, 1
  %again = call i32 (i32, ...) @shared(i32 %less)
  %twice = shl i32 %again, 1
  ret i32 %n
}

define i32 @jump(ptr %target) {
  indirectbr ptr %target, [label %left, label %right]
left:
  %r = musttail call i32 @jump(ptr %target)
  ret i32 %r
right:
  unreachable
}

declare i32 @personality(...)
declare void @never_called()

attributes #0 = { noinline optnone "frame-pointer"="all" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, retainedTypes: !{!10})
!1 = !DIFile(filename: "program.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 1, !"wchar_size", i32 4}
!4 = distinct !DISubprogram(name: "sum", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!5})
!5 = !DILocalVariable(name: "x", scope: !4, type: !10)
!6 = !DILocation(line: 1, scope: !4)
!7 = !{!8, !8, i64 0}
!8 = !{!"int", !9, i64 0}
!9 = !{!"root"}
!10 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
