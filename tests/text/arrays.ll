source_filename = "arrays.adb"

!types = !{!0}

!0 = !DICompositeType(tag: DW_TAG_array_type, baseType: !1, size: 40, elements: !2, bitStride: i32 5)
!1 = !DIBasicType(name: "digit", size: 8, encoding: DW_ATE_unsigned)
!2 = !{!3}
!3 = !DISubrange(count: 8)
