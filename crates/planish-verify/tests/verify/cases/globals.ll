@defined = global i32 0
@declared = external global i32

;; valid
@a = alias i8, getelementptr (i8, ptr @b, i64 1)
@b = alias i32, ptr @defined
@llvm.used = appending global [1 x ptr] [ptr @a]
;; error: must name a definition
@a = alias i32, ptr @declared
;; error: cannot lead back to itself
@a = alias i32, ptr @b
@b = alias i32, getelementptr (i8, ptr @a, i64 1)
;; error: alias that may be replaced
@a = alias i32, ptr @b
@b = weak alias i32, ptr @defined
;; error: must be a function
@i = ifunc void (), ptr @defined
;; error: must return a pointer
@i = ifunc void (), ptr @resolver
define i32 @resolver() { ret i32 0 }
;; error: must start as zero
@g = common global i32 1
;; error: can be `appending`
@g = appending global i32 1
;; error: a declaration cannot be in a comdat
$g = comdat any
@g = available_externally global i32 1, comdat
;; error: a definition cannot be `dllimport`
@g = dllimport global i32 1
;; error: scalable vector
@g = external global <vscale x 2 x i32>
;; error: each entry of @llvm.global_ctors
@llvm.global_ctors = appending global [1 x { i8, ptr, ptr }] zeroinitializer
;; error: cannot be used as a value
@llvm.used = appending global [1 x ptr] [ptr @defined]
@g = global { ptr } { ptr @llvm.used }
;; error: it has no address
@g = global ptr @llvm.trap
declare void @llvm.trap()
;; error: cannot name the global that has it
@g = global i8 0, !associated !{ptr @g}
;; error: cannot be defined
define void @llvm.own() { ret void }
;; error: must be an entry count
define void @f() !prof !{!"branch_weights", i32 1} { ret void }
;; error: is set twice
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"key", i32 1}
!1 = !{i32 1, !"key", i32 2}
;; error: another flag requires
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"key", i32 1}
!1 = !{i32 3, !"needs", !{!"key", i32 2}}
;; error: from 1 to 8
!llvm.module.flags = !{!0}
!0 = !{i32 9, !"key", i32 1}
;; error: must hold one string
!llvm.ident = !{!0}
!0 = !{i32 1}
