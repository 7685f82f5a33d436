; RUN: -passes=elim-avail-extern,globaldce

; CHECK-NOT: @dead
; CHECK: @pinned = internal
; CHECK: @partner = linkonce_odr
; CHECK-NOT: @dead
; CHECK: define linkonce_odr void @used()
; CHECK: declare void @borrowed()
; CHECK-NOT: @dead
$group = comdat any
@dead_table = internal global ptr @dead_function
@pinned = internal global i32 0
@partner = linkonce_odr global i32 0, comdat($group)
@llvm.used = appending global [1 x ptr] [ptr @pinned], section "llvm.metadata"

define linkonce_odr void @used() comdat($group) { ret void }
define available_externally void @borrowed() {
  call void @dead_declaration()
  ret void
}
define internal ptr @dead_function() { ret ptr @dead_table }
declare void @dead_declaration()

define void @root() {
  call void @used()
  call void @borrowed()
  ret void
}

!names = !{!0}
!0 = !{ptr @dead_function}
