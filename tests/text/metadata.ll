source_filename = "metadata.c"

@total = global i32 0, !dbg !0

define void @f(i32 %x) !dbg !33 {
  %slot = alloca i32, align 4, !DIAssignID !43
    #dbg_declare(ptr %slot, !37, !DIExpression(), !44)
    #dbg_value(i32 %later, !37, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_stack_value), !44)
    #dbg_value(!DIArgList(i32 %x, i32 1), !37, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !44)
    #dbg_value(!45, !37, !DIExpression(DW_OP_LLVM_fragment, 0, 8), !44)
    #dbg_declare_value(i32 %x, !37, !DIExpression(), !44)
    #dbg_assign(i32 poison, !37, !DIExpression(), !43, ptr %slot, !DIExpression(), !44)
    #dbg_label(!38, !44)
  %later = add i32 %x, 1, !dbg !46
  ret void, !dbg !49
}

!llvm.dbg.cu = !{!2, !18}
!llvm.module.flags = !{!19}
!shapes = !{!20, !21, !22, !DIExpression(DW_OP_deref)}
!kinds = !{!23, !24, !25, !26, !27, !28, !29, !30, !31, !32, !39, !40, !41, !42}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "total", scope: !2, file: !3, line: 1, type: !6, isLocal: false, isDefinition: true, align: 32)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, producer: "cc", isOptimized: true, flags: "-g", runtimeVersion: 1, emissionKind: FullDebug, enums: !4, globals: !10, imports: !11, macros: !14, dwoId: 18446744073709551615, splitDebugInlining: false, nameTableKind: None, sysroot: "/")
!3 = !DIFile(filename: "metadata.c", directory: "", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f", source: "")
!4 = !{!5}
!5 = distinct !DICompositeType(tag: DW_TAG_enumeration_type, name: "e", file: !3, line: 1, baseType: !6, size: 32, flags: DIFlagEnumClass, elements: !7, identifier: "e", enumKind: DW_APPLE_ENUM_KIND_Open)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !{!8, !9}
!8 = !DIEnumerator(name: "low", value: -170141183460469231731687303715884105728)
!9 = !DIEnumerator(name: "high", value: 18446744073709551615, isUnsigned: true)
!10 = !{!0}
!11 = !{!12}
!12 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !2, entity: !13, file: !3, line: 1)
!13 = !DINamespace(name: "n", scope: null, exportSymbols: true)
!14 = !{!15}
!15 = !DIMacroFile(file: !3, nodes: !16)
!16 = !{!17}
!17 = !DIMacro(type: DW_MACINFO_define, line: 1, name: "M", value: "1")
!18 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 201112, file: !3, isOptimized: false, runtimeVersion: 0, emissionKind: NoDebug)
!19 = !{i32 2, !"Debug Info Version", i32 3}
!20 = distinct !{!20, null, !"text\00", ptr @total, double 1.000000e+00}
!21 = !{!22}
!22 = !{!21, i1 true}
!23 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!6, null})
!24 = !DISubrange(count: -1, lowerBound: -3, stride: !DIExpression(DW_OP_lit0))
!25 = !DIGenericSubrange(count: 4, lowerBound: -1, stride: 8)
!26 = !DIFixedPointType(name: "q", size: 16, encoding: DW_ATE_signed_fixed, kind: Binary, factor: -4)
!27 = !DIFixedPointType(name: "r", size: 16, encoding: DW_ATE_unsigned_fixed, kind: Rational, numerator: 1, denominator: 1000)
!28 = !DIStringType(name: "s", stringLengthExpression: !DIExpression(DW_OP_deref), size: 8)
!29 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64, dwarfAddressSpace: 0)
!30 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !29, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 77, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: false)
!31 = !DISubrangeType(name: "t", size: 32, baseType: !6, lowerBound: i64 1, upperBound: i64 9)
!32 = !DICommonBlock(scope: !33, declaration: !1, name: "c", file: !3, line: 1)
!33 = distinct !DISubprogram(name: "f", linkageName: "_f", scope: !3, file: !3, line: 2, type: !34, scopeLine: 3, thisAdjustment: -8, flags: DIFlagPublic | DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !36, keyInstructions: true)
!34 = !DISubroutineType(cc: DW_CC_normal, types: !35)
!35 = !{null, !6}
!36 = !{!37, !38}
!37 = !DILocalVariable(name: "x", arg: 1, scope: !33, file: !3, line: 2, type: !6)
!38 = !DILabel(scope: !33, name: "top", file: !3, line: 3, column: 1)
!39 = !DIModule(scope: null, name: "m", configMacros: "-DM", includePath: "inc", isDecl: true)
!40 = !DITemplateTypeParameter(name: "T", type: !6, defaulted: true)
!41 = !DITemplateValueParameter(name: "N", type: !6, value: i32 7)
!42 = !DIObjCProperty(name: "p", file: !3, line: 1, setter: "setP:", getter: "p", attributes: 4, type: !6)
!43 = distinct !DIAssignID()
!44 = !DILocation(line: 0, scope: !33)
!45 = !{}
!46 = !DILocation(line: 4, column: 65535, scope: !47, inlinedAt: !49, isImplicitCode: true, atomGroup: 9, atomRank: 2)
!47 = !DILexicalBlockFile(scope: !48, file: !3, discriminator: 2)
!48 = distinct !DILexicalBlock(scope: !33, file: !3, line: 4, column: 5)
!49 = distinct !DILocation(line: 5, column: 1, scope: !33)
