; RUN: -passes=always-inline
; RUN: -passes=inline
; Whatever cycle an `alwaysinline` function is on, it is inlined, and so erased.

; CHECK-NOT: @always
; CHECK: declare void @work()
; CHECK-NOT: @always
declare void @work()

; The small function would make its caller recursive.
define void @small() {
  call void @always_a()
  ret void
}

define internal void @always_a() alwaysinline {
  call void @work()
  call void @small()
  ret void
}

; One is seen only in the copy of the other.
define internal void @always_c() alwaysinline {
  call void @work()
  call void @middle()
  ret void
}

define void @middle() {
  call void @always_b()
  ret void
}

define internal void @always_b() alwaysinline {
  call void @always_c()
  ret void
}

; A cycle that is large enough to be cut.
define internal void @always_d() alwaysinline {
  call void @first()
  ret void
}

define void @first() {
  call void @second()
  call void @always_e()
  ret void
}

define void @second() {
  call void @third()
  ret void
}

define void @third() {
  call void @fourth()
  call void @always_d()
  ret void
}

define void @fourth() {
  call void @always_e()
  ret void
}

define internal void @always_e() alwaysinline {
  call void @always_d()
  ret void
}
