; RUN: -passes=globalopt

; CHECK: @table = internal unnamed_addr constant
; CHECK: @counter = internal unnamed_addr global
; CHECK: @escapes = internal global
; CHECK: @pinned = internal global
; CHECK: @in_section = internal global
@table = internal global [2 x i32] [i32 1, i32 2]
@counter = internal global i32 0
@unread = internal global i32 0
@escapes = internal global i32 0
@pinned = internal global i32 0
@in_section = internal global i32 0, section "set"
@llvm.used = appending global [2 x ptr] [ptr @pinned, ptr @pinned_function], section "llvm.metadata"
@other_name = internal alias void (ptr), ptr @visible

declare void @keep(ptr)

; CHECK: define internal fastcc void @helper()
define internal void @helper() { ret void }
; CHECK: define internal void @pinned_function()
define internal void @pinned_function() { ret void }
define dso_local void @visible(ptr %p) { ret void }

; CHECK-LABEL: define i32 @user(
; CHECK-NOT: @unread
; CHECK: store i32 %v, ptr @counter
; CHECK: call fastcc void @helper()
; CHECK: call void @visible(
define i32 @user(i64 %i) {
  %at = getelementptr i32, ptr @table, i64 %i
  %v = load i32, ptr %at
  store i32 %v, ptr @unread
  %old = load i32, ptr @counter
  store i32 %v, ptr @counter
  %a = load i32, ptr @pinned
  %b = load i32, ptr @in_section
  call void @keep(ptr @escapes)
  call void @helper()
  call void @pinned_function()
  call void @other_name(ptr null)
  ret i32 %old
}
