; RUN: -passes=verify

; Release 0.1.0 wrote the stride so, and its files must still open.
; CHECK: bitStride: i64 5)
!types = !{!0}
!0 = !DICompositeType(tag: DW_TAG_array_type, baseType: !1, size: 40, elements: !{!DISubrange(count: 8)}, bitStride: 5)
!1 = !DIBasicType(name: "digit", size: 8, encoding: DW_ATE_unsigned)
