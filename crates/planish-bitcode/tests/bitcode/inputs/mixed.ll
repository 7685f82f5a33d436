; A little of everything, as material for damage.
source_filename = "mixed.c"
target triple = "x86_64-pc-linux-gnu"
module asm "nop"

%pair = type { i32, [2 x double] }
%hidden = type opaque

$group = comdat any

@text = private unnamed_addr constant [3 x i8] c"hi\00", section "words", align 1, !dbg !12
@numbers = global [3 x i16] [i16 1, i16 -2, i16 3], comdat($group)
@record = thread_local global %pair { i32 7, [2 x double] [double 1.0, double -0.5] }
@wide = global { i200, x86_fp80, fp128 } { i200 -5, x86_fp80 0xK3FFF8000000000000000, fp128 0xL01 }
@inner = global ptr getelementptr inbounds inrange(-4, 4) (%pair, ptr @record, i64 0, i32 1, i64 1)
@distance = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @wide to i64)) to i32)
@lane = global i32 extractelement (<2 x i32> bitcast (i64 ptrtoint (ptr @text to i64) to <2 x i32>), i32 1)
@signed = global ptr ptrauth (ptr @text, i32 2, i64 9)
@labels = constant [2 x ptr] [ptr blockaddress(@flow, %done), ptr no_cfi @flow]
@unknown = external global %hidden
@other = alias i16, ptr @numbers
@chosen = ifunc void (), ptr @choose

declare i32 @personality(...)
declare range(i32 0, 9) i32 @callee(ptr byval(%pair) align 8, ptr initializes((0, 4)) captures(none), ...) #0
declare target("spirv.Event") @event()

define ptr @choose() gc "shadow-stack" prefix i32 1 {
  ret ptr blockaddress(@flow, %loop)
}

define i32 @flow(i32 %n, ptr %to) !dbg !4 {
entry:
  %slot = alloca %pair, align 8, !DIAssignID !17
    #dbg_assign(i32 poison, !8, !DIExpression(), !17, ptr %slot, !DIExpression(), !9)
  switch i32 %n, label %loop [ i32 1, label %far  i32 2, label %done ], !prof !18

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ 1, %far ]
    #dbg_value(!DIArgList(i32 %i, i32 %next), !8, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !9)
  %at = getelementptr inbounds nuw %pair, ptr %slot, i32 0, i32 1, i32 %i, !dbg !9
  store volatile double 2.0, ptr %at, align 8, !dbg !9
  %next = add nuw i32 %i, 1
    #dbg_value(i32 %next, !8, !DIExpression(), !9)
  %more = icmp samesign ult i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !19

far:
  indirectbr ptr %to, [label %loop, label %done]

done:
  %result = tail call i32 (ptr, ptr, ...) @callee(ptr byval(%pair) align 8 %slot, ptr %to, i8 3) [ "deopt"(i32 %n) ], !dbg !9
  callbr void asm sideeffect "", "r,!i"(i32 %n) to label %out [label %trap]

out:
  ret i32 %result

trap:
  unreachable
}

define float @compute(<4 x float> %v, ptr %p, ptr %list) {
  %negated = fneg nnan <4 x float> %v
  %mixed = shufflevector <4 x float> %v, <4 x float> %negated, <2 x i32> <i32 0, i32 5>
  %put = insertelement <2 x float> %mixed, float 1.0, i64 1
  %x = extractelement <2 x float> %put, i32 0
  %small = fcmp olt float %x, 4.0
  %old = load atomic i32, ptr %p syncscope("agent") acquire, align 4
  %tried = cmpxchg weak ptr %p, i32 %old, i32 1 acq_rel monotonic, align 4
  %seen = extractvalue { i32, i1 } %tried, 0
  %changed = insertvalue { i32, i1 } %tried, i1 %small, 1
  %sum = atomicrmw fadd ptr %p, float %x seq_cst, align 4
  fence release
  %extra = va_arg ptr %list, i32
  %frozen = freeze i32 %extra
  %converted = uitofp nneg i32 %frozen to float
  %result = select fast i1 %small, float %sum, float %converted
  ret float %result
}

define void @unwinds() personality ptr @personality {
  invoke void @unwinds() to label %fine unwind label %pad

fine:
  ret void

pad:
  %exception = landingpad { ptr, i32 } cleanup catch ptr @text filter [1 x ptr] [ptr @wide]
  resume { ptr, i32 } %exception
}

define void @funclets() personality ptr @personality {
  invoke void @unwinds() to label %fine unwind label %dispatch

dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup

handler:
  %caught = catchpad within %switch [ptr @text, i32 0]
  catchret from %caught to label %fine

cleanup:
  %cleaning = cleanuppad within none []
  cleanupret from %cleaning unwind to caller

fine:
  ret void
}

attributes #0 = { nounwind memory(argmem: read) "key"="value" "flag" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, enums: !2, globals: !{!12})
!1 = !DIFile(filename: "mixed.c", directory: "/src")
!2 = !{!10}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "flow", file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{!6, !6, !15})
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = distinct !DILexicalBlock(scope: !4, file: !1, line: 2, column: 3)
!8 = !DILocalVariable(name: "i", scope: !7, file: !1, line: 2, type: !6)
!9 = !DILocation(line: 3, column: 5, scope: !7)
!10 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "colour", baseType: !6, size: 32, elements: !{!11})
!11 = !DIEnumerator(name: "red", value: -1)
!12 = !DIGlobalVariableExpression(var: !13, expr: !DIExpression())
!13 = distinct !DIGlobalVariable(name: "text", scope: !0, type: !14, isLocal: true, isDefinition: true)
!14 = !DICompositeType(tag: DW_TAG_structure_type, name: "link", size: 64, elements: !{!16})
!15 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !14, size: 64)
!16 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !14, baseType: !15, size: 64)
!17 = distinct !DIAssignID()
!18 = !{!"branch_weights", i32 1, i32 2, i32 3}
!19 = distinct !{!19, !9}
