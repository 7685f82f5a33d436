; What `opt-22 -S` prints for llvm14.bc.
source_filename = "llvm14.ll"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

%item = type { %list, [2 x i32] }
%list = type { ptr, ptr }

@head = global %item zeroinitializer
@weak = extern_weak global i32
@second = global ptr getelementptr inbounds (%item, ptr @head, i64 0, i32 1, i64 1)
@bytes = global ptr @head
@table = constant { [2 x ptr] } zeroinitializer
@slot = global ptr getelementptr inbounds ({ [2 x ptr] }, ptr @table, i32 0, i32 0, i32 1)
@resume = global ptr blockaddress(@jump, %out)

; Function Attrs: memory(argmem: readwrite) uwtable
declare void @copy(ptr writeonly sret(%item) captures(none), ptr readonly byval(%item) captures(none)) #0

; Function Attrs: memory(none)
declare i32 @pure(i32) #1

; Function Attrs: memory(argmem: read, inaccessiblemem: read)
declare i32 @peek() #2

declare void @nothing()

; Function Attrs: strictfp
declare void @strict() #3

define i64 @retired(i32 %way, ptr %pair, ptr %lanes) {
entry:
  %constexpr = icmp ne ptr @weak, null
  %constexpr.ins = insertvalue { i1, i32 } poison, i1 %constexpr, 0
  %constexpr.ins1 = insertvalue { i1, i32 } %constexpr.ins, i32 7, 1
  store { i1, i32 } %constexpr.ins1, ptr %pair, align 4
  %constexpr2 = udiv i64 ptrtoint (ptr @weak to i64), 3
  %constexpr.ins3 = insertelement <2 x i64> poison, i64 1, i32 0
  %constexpr.ins4 = insertelement <2 x i64> %constexpr.ins3, i64 %constexpr2, i32 1
  store <2 x i64> %constexpr.ins4, ptr %lanes, align 16
  switch i32 %way, label %other [
    i32 1, label %phi.constexpr
    i32 2, label %phi.constexpr
  ]

other:
  %exclusive = call i64 @llvm.aarch64.ldxr.p0(ptr elementtype(i32) @weak)
  br label %phi.constexpr7

phi.constexpr:
  %constexpr5 = icmp eq ptr @weak, null
  %constexpr6 = zext i1 %constexpr5 to i64
  br label %join

phi.constexpr7:
  %constexpr8 = lshr exact i64 ptrtoint (ptr @weak to i64), 2
  br label %join

join:
  %a = phi i64 [ %constexpr6, %phi.constexpr ], [ %exclusive, %phi.constexpr7 ]
  %b = phi i64 [ 0, %phi.constexpr ], [ %constexpr8, %phi.constexpr7 ]
  %constexpr9 = icmp ne ptr @weak, null
  %constexpr10 = select i1 %constexpr9, i64 4, i64 5
  %sum = add i64 %a, %constexpr10
  ret i64 %sum
}

define i32 @jump(i32 %x) {
  callbr void asm sideeffect "cbz $0, ${1:l}", "r,!i,~{memory}"(i32 %x)
          to label %on [label %out]

on:
  call void @nothing()
  call void @strict() #5
  ret i32 0

out:
  ret i32 1
}

define i32 @debug(i32 %x) !dbg !6 {
  %cell = alloca i32, align 4
    #dbg_declare(ptr %cell, !12, !DIExpression(), !13)
    #dbg_value(ptr %cell, !14, !DIExpression(DW_OP_deref, DW_OP_LLVM_fragment, 0, 16), !13)
  %raw = bitcast ptr %cell to ptr
    #dbg_value(!DIArgList(i32 %x, i32 1), !14, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !13)
    #dbg_value(i32 %later, !14, !DIExpression(), !13)
    #dbg_label(!15, !13)
  %later = load i32, ptr %cell, align 4, !dbg !13, !range !16
  ret i32 %later
}

; Function Attrs: nofree nounwind willreturn
declare i64 @llvm.aarch64.ldxr.p0(ptr) #4

attributes #0 = { memory(argmem: readwrite) uwtable }
attributes #1 = { memory(none) }
attributes #2 = { memory(argmem: read, inaccessiblemem: read) }
attributes #3 = { strictfp }
attributes #4 = { nofree nounwind willreturn }
attributes #5 = { nobuiltin }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!5}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, imports: !2)
!1 = !DIFile(filename: "old.cpp", directory: "/src")
!2 = !{!3}
!3 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !4)
!4 = !DINamespace(name: "space", scope: null)
!5 = !{i32 2, !"Debug Info Version", i32 3}
!6 = distinct !DISubprogram(name: "debug", scope: null, file: !1, line: 1, type: !7, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !10)
!7 = !DISubroutineType(types: !8)
!8 = !{!9, !9}
!9 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!10 = !{!11}
!11 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !6, entity: !4)
!12 = !DILocalVariable(name: "cell", scope: !6, file: !1, line: 2, type: !9)
!13 = !DILocation(line: 2, column: 3, scope: !6)
!14 = !DILocalVariable(name: "sum", scope: !6, file: !1, line: 3, type: !9)
!15 = !DILabel(scope: !6, name: "done", file: !1, line: 4)
!16 = !{i32 0, i32 9}
