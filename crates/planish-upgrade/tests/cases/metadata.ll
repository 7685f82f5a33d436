; Module flags, scalar TBAA tags, sections and kernel annotations.
target triple = "aarch64-unknown-linux-gnu"

@categories = global ptr null, section "__DATA, __objc_catlist, regular"

define void @inherits(ptr %p) {
  store i8 0, ptr %p, !tbaa !{!"byte", !{!"root"}}
  %constant = load i8, ptr %p, !tbaa !{!"byte", !{!"root"}, i64 1}
  ret void
}

define void @opts_out(ptr %grid) "branch-target-enforcement"="false" "sign-return-address"="none" {
  ret void
}

!llvm.module.flags = !{!0, !1, !2, !3, !4, !5}
!nvvm.annotations = !{!6, !6, !7}

!0 = !{i32 7, !"PIC Level", i32 2}
!1 = !{i32 1, !"branch-target-enforcement", i32 1}
!2 = !{i32 1, !"sign-return-address", i32 1}
!3 = !{i32 1, !"Objective-C Image Info Version", i32 0}
!4 = !{i32 1, !"Objective-C Image Info Section", !"__DATA, __objc_imageinfo"}
!5 = !{i32 4, !"Objective-C Garbage Collection", i32 84018944}
!6 = !{ptr @inherits, !"kernel", i32 1, !"maxntidy", i32 8, !"own", i32 3}
!7 = !{ptr @opts_out, !"maxnreg", i32 32, !"align", i32 65544, !"grid_constant", !{i32 1}}
