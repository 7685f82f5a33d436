; What LLVM 14 wrote and LLVM 22 no longer has. `llvm-as-14 -disable-verify` makes llvm14.bc from this.
source_filename = "llvm14.ll"
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

%list = type { %item*, [2 x %list]* }
%item = type { %list, [2 x i32] }

@head = global %item zeroinitializer
@weak = extern_weak global i32
@second = global i32* getelementptr inbounds (%item, %item* @head, i64 0, i32 1, i64 1)
@bytes = global i8* bitcast (%item* @head to i8*)
@table = constant { [2 x i8*] } zeroinitializer
@slot = global i8** getelementptr inbounds ({ [2 x i8*] }, { [2 x i8*] }* @table, i32 0, inrange i32 0, i32 1)
@resume = global i8* blockaddress(@jump, %out)

declare void @copy(%item* nocapture writeonly sret(%item), %item* nocapture readonly byval(%item)) argmemonly uwtable
declare i32 @pure(i32) readnone
declare i32 @peek() readonly inaccessiblemem_or_argmemonly
declare noundef void @nothing()
declare void @strict() strictfp
declare i64 @llvm.aarch64.ldxr.p0i32(i32*)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.addr(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)

define i64 @retired(i32 %way, { i1, i32 }* %pair, <2 x i64>* %lanes) {
entry:
  store { i1, i32 } { i1 icmp ne (i32* @weak, i32* null), i32 7 }, { i1, i32 }* %pair
  store <2 x i64> <i64 1, i64 udiv (i64 ptrtoint (i32* @weak to i64), i64 3)>, <2 x i64>* %lanes
  switch i32 %way, label %other [
    i32 1, label %join
    i32 2, label %join
  ]

other:
  %exclusive = call i64 @llvm.aarch64.ldxr.p0i32(i32* @weak)
  br label %join

join:
  %a = phi i64 [ zext (i1 icmp eq (i32* @weak, i32* null) to i64), %entry ], [ zext (i1 icmp eq (i32* @weak, i32* null) to i64), %entry ], [ %exclusive, %other ]
  %b = phi i64 [ 0, %entry ], [ 0, %entry ], [ lshr exact (i64 ptrtoint (i32* @weak to i64), i64 2), %other ]
  %sum = add i64 %a, select (i1 icmp ne (i32* @weak, i32* null), i64 4, i64 5)
  ret i64 %sum
}

define i32 @jump(i32 %x) {
  callbr void asm sideeffect "cbz $0, ${1:l}", "r,i,~{memory}"(i32 %x, i8* blockaddress(@jump, %out))
          to label %on [label %out]

on:
  call noundef void @nothing()
  call void @strict()
  ret i32 0

out:
  ret i32 1
}

define i32 @debug(i32 %x) !dbg !4 {
  %cell = alloca i32
  call void @llvm.dbg.declare(metadata i32* %cell, metadata !7, metadata !DIExpression()), !dbg !11
  call void @llvm.dbg.addr(metadata i32* %cell, metadata !8, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 16)), !dbg !11
  %raw = bitcast i32* %cell to i8*
  call void @llvm.dbg.value(metadata !DIArgList(i32 %x, i32 1), metadata !8, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value)), !dbg !11
  call void @llvm.dbg.value(metadata i32 %later, metadata !8, metadata !DIExpression()), !dbg !11
  call void @llvm.dbg.label(metadata !10), !dbg !11
  %later = load i32, i32* %cell, !dbg !11, !range !15
  ret i32 %later
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug, imports: !2)
!1 = !DIFile(filename: "old.cpp", directory: "/src")
!2 = !{!12, !13}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "debug", file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !6)
!6 = !{!9, !9}
!7 = !DILocalVariable(name: "cell", scope: !4, file: !1, line: 2, type: !9)
!8 = !DILocalVariable(name: "sum", scope: !4, file: !1, line: 3, type: !9)
!9 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!10 = !DILabel(scope: !4, name: "done", file: !1, line: 4)
!11 = !DILocation(line: 2, column: 3, scope: !4)
!12 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !14)
!13 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !4, entity: !14)
!14 = !DINamespace(name: "space", scope: null)
!15 = !{i32 0, i32 9}
