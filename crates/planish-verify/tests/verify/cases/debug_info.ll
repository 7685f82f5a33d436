!llvm.module.flags = !{!100}
!llvm.dbg.cu = !{!101}
!100 = !{i32 2, !"Debug Info Version", i32 3}
!101 = distinct !DICompileUnit(language: DW_LANG_C, file: !102)
!102 = !DIFile(filename: "a.c", directory: "/")
!103 = !DIBasicType(name: "int", size: 32)
!110 = distinct !DISubprogram(name: "f", unit: !101, spFlags: DISPFlagDefinition)
!111 = !DILocation(line: 1, scope: !110)
!112 = !DILocalVariable(name: "x", arg: 1, scope: !110, type: !103)
!120 = distinct !DISubprogram(name: "g", unit: !101, spFlags: DISPFlagDefinition)
!121 = !DILocation(line: 2, scope: !120)
define void @g() !dbg !120 { ret void }

;; valid
define void @f(i16 %x) !dbg !110 {
  #dbg_value(i16 %x, !112, !DIExpression(DW_OP_LLVM_fragment, 16, 16), !111)
  call void @g(), !dbg !111
  ret void, !dbg !DILocation(line: 2, scope: !120, inlinedAt: !111)
}
;; debug info: must have a location
define void @f() !dbg !110 { call void @g()  ret void }
;; debug info: in its function's subprogram
define void @f() !dbg !110 { ret void, !dbg !121 }
;; debug info: cannot share a DISubprogram
define void @f() !dbg !120 { ret void }
;; debug info: in the same subprogram
define void @f() { #dbg_value(i32 0, !112, !DIExpression(), !121)  ret void }
;; debug info: must lie within its variable
define void @f() !dbg !110 { #dbg_value(i32 0, !112, !DIExpression(DW_OP_LLVM_fragment, 16, 32), !111)  ret void }
;; debug info: is malformed
define void @f() !dbg !110 { #dbg_value(i32 0, !112, !DIExpression(DW_OP_swap), !111)  ret void }
;; debug info: needs a pointer or an integer
define void @f() !dbg !110 { #dbg_declare(float 0.0, !112, !DIExpression(), !111)  ret void }
;; debug info: both be parameter 1
define void @f() !dbg !110 {
  #dbg_value(i32 0, !112, !DIExpression(), !111)
  #dbg_value(i32 0, !DILocalVariable(name: "y", arg: 1, scope: !110), !DIExpression(), !111)
  ret void
}
;; valid
define void @f() personality ptr @g !dbg !110 {
  ret void
a: #dbg_value(i32 0, !112, !DIExpression(), !111)  %e = landingpad i8 cleanup  ret void
}
;; valid
define void @f() !dbg !0 { ret void }
!0 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition)
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !102)
;; debug info: must have a unit
define void @f() !dbg !0 { ret void }
!0 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition)
;; debug info: must lie in its own scopes
define void @f() !dbg !0 { ret void }
!0 = distinct !DISubprogram(name: "f", unit: !101, spFlags: DISPFlagDefinition, retainedNodes: !{!112})
;; debug info: the `baseType` of a DIDerivedType must be a type
!named = !{!0}
!0 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !102)
;; debug info: cannot have this tag
!named = !{!0}
!0 = !DICompositeType(tag: DW_TAG_member)
;; debug info: the `size` of a DIBasicType must be a constant
!named = !{!0}
!0 = !DIBasicType(name: "int", size: !DIExpression())
;; debug info: 32 hexadecimal digits
!named = !{!0}
!0 = !DIFile(filename: "a", directory: "", checksumkind: CSK_MD5, checksum: "0f")
;; debug info: can lead to a DILocation
define void @f() { ret void, !own !{!111} }
;; debug info: must be a DILocation
define void @f() { ret void, !dbg !{} }
