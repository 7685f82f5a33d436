; RUN: -passes=globalopt

; With an initializer, it would add a gigabyte to the object file.
; CHECK: @arena = internal unnamed_addr global { i32, [1000000000 x i8] } zeroinitializer
@arena = internal global { i32, [1000000000 x i8] } zeroinitializer
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]

define internal void @start() {
  store i32 1, ptr @arena
  ret void
}

define i8 @read(i64 %index) {
  %address = getelementptr i8, ptr @arena, i64 %index
  %byte = load i8, ptr %address
  ret i8 %byte
}
