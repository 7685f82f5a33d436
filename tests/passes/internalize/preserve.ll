; RUN: -passes=internalize<preserve-gv=main>
; RUN: -passes=internalize -internalize-public-api-list=other,main
; RUN: -passes=internalize -internalize-public-api-list=ma*,help

; CHECK: @hidden = internal global
; CHECK: @pinned = global
; CHECK: @llvm.used = appending
; CHECK: define void @main()
; CHECK: define internal void @helper() {
; CHECK: declare void @elsewhere()
$helper = comdat any
@hidden = hidden global i32 0
@pinned = global i32 0
@llvm.used = appending global [1 x ptr] [ptr @pinned], section "llvm.metadata"

define void @main() { ret void }
define linkonce_odr void @helper() comdat { ret void }
declare void @elsewhere()
