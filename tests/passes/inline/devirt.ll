; RUN: -passes=cgscc(devirt<4>(inline,function(sroa,gvn,instcombine,simplifycfg)))
; RUN: -O2
; RUN: -O2 -threads=1

; The callers come first, and the destructor refers to the table that holds it.
@vtable = constant [2 x ptr] [ptr @next, ptr @destroy]

; Only once the first call is inlined is the second known to use the same table.
; CHECK-LABEL: @twice(
; CHECK-NOT: call
; CHECK: ret i32 2
define i32 @twice() {
  %object = alloca { ptr, i32 }
  call void @construct(ptr %object)
  call i32 @call_next(ptr %object)
  %second = call i32 @call_next(ptr %object)
  ret i32 %second
}

; A function in a table keeps its body, so inlining its only direct call saves nothing.
; CHECK-LABEL: @only_in_table(
; CHECK: call {{.*}}@large(
define void @only_in_table() {
  %slot = alloca ptr
  store ptr @table, ptr %slot
  %table = load ptr, ptr %slot
  %function = load ptr, ptr %table
  call void %function()
  ret void
}

@table = constant [1 x ptr] [ptr @large]
declare void @work(i32, i32, i32, i32, i32, i32)

define internal void @large() {
  call void @work(i32 0, i32 0, i32 0, i32 0, i32 0, i32 0)
  call void @work(i32 1, i32 0, i32 0, i32 0, i32 0, i32 0)
  call void @work(i32 2, i32 0, i32 0, i32 0, i32 0, i32 0)
  call void @work(i32 3, i32 0, i32 0, i32 0, i32 0, i32 0)
  call void @work(i32 4, i32 0, i32 0, i32 0, i32 0, i32 0)
  call void @work(i32 5, i32 0, i32 0, i32 0, i32 0, i32 0)
  call void @work(i32 6, i32 0, i32 0, i32 0, i32 0, i32 0)
  ret void
}

define internal i32 @call_next(ptr %object) {
  %table = load ptr, ptr %object
  %function = load ptr, ptr %table
  %result = call i32 %function(ptr %object)
  ret i32 %result
}

define internal void @construct(ptr %object) {
  store ptr @vtable, ptr %object
  %count = getelementptr i8, ptr %object, i64 8
  store i32 0, ptr %count
  ret void
}

define linkonce_odr i32 @next(ptr %object) {
  %count = getelementptr i8, ptr %object, i64 8
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  ret i32 %new
}

define linkonce_odr void @destroy(ptr %object) {
  call void @construct(ptr %object)
  ret void
}
