; RUN: -passes=globalopt

; A constructor of another module may ask before priority 200. C++ allows @count to be set early.
; CHECK: @count = internal unnamed_addr constant i32 5
; CHECK: @ready = internal unnamed_addr global i32 0
@count = internal global i32 0
@ready = internal global i32 0
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 101, ptr @__cxx_global_var_init, ptr null },
  { i32, ptr, ptr } { i32 200, ptr @start, ptr null }]

define internal void @__cxx_global_var_init() {
  store i32 5, ptr @count
  ret void
}

define internal void @start() {
  store i32 1, ptr @ready
  ret void
}

define i32 @count_if_ready() {
  %ready = load i32, ptr @ready
  %count = load i32, ptr @count
  %result = mul i32 %ready, %count
  ret i32 %result
}
