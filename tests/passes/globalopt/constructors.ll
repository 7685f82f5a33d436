; RUN: -passes=globalopt
target triple = "x86_64-unknown-linux-gnu"

; CHECK: @squares = internal unnamed_addr constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]
; CHECK: @set_elsewhere = internal unnamed_addr global i32 0
; CHECK: @too_late = internal unnamed_addr global i32 0
; CHECK: @pair = constant { i32, ptr } { i32 5, ptr @outside }
; CHECK: @endless = global i32 0
; CHECK: @llvm.global_ctors = appending global [2 x { i32, ptr, ptr }]
@squares = internal global [4 x i32] zeroinitializer
@set_elsewhere = internal global i32 0
@too_late = internal global i32 0
@pair = global { i32, ptr } zeroinitializer
@endless = global i32 0
@outside = external global i8
@llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @initialize_all, ptr null },
  { i32, ptr, ptr } { i32 200, ptr @set_default, ptr null },
  { i32, ptr, ptr } { i32 101, ptr @fill_table, ptr null }]

define internal void @fill_table() {
entry:
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %square = mul i32 %index, %index
  %place = getelementptr i32, ptr @squares, i32 %index
  store i32 %square, ptr %place
  %next = add i32 %index, 1
  %is_done = icmp eq i32 %next, 4
  br i1 %is_done, label %done, label %loop
done:
  ret void
}

; An earlier constructor of another module may call @set, and this store must then win.
; CHECK-LABEL: @set_default(
; CHECK-NEXT: store i32 1, ptr @set_elsewhere
define internal void @set_default() {
  store i32 1, ptr @set_elsewhere
  ret void
}

define void @set(i32 %value) {
  store i32 %value, ptr @set_elsewhere
  ret void
}

; After a constructor that stays, only `const` objects are initialized early.
; CHECK-LABEL: @initialize_all(
; CHECK-NEXT: @initialize_too_late()
; CHECK-NEXT: @initialize_endless()
; CHECK-NEXT: ret void
define internal void @initialize_all() {
  call void @initialize_too_late()
  call void @initialize_pair()
  call void @initialize_endless()
  ret void
}

define internal void @initialize_too_late() {
  store i32 1, ptr @too_late
  ret void
}

define internal void @initialize_pair() {
  %temporary = alloca { i32, ptr }
  call void @llvm.memset.p0.i64(ptr %temporary, i8 0, i64 16, i1 false)
  call void @construct(ptr %temporary, i32 5)
  call void @llvm.memcpy.p0.p0.i64(ptr @pair, ptr %temporary, i64 16, i1 false)
  call ptr @llvm.invariant.start.p0(i64 16, ptr @pair)
  ret void
}

define linkonce_odr void @construct(ptr %this, i32 %number) {
  store i32 %number, ptr %this
  %second = getelementptr i8, ptr %this, i64 8
  store ptr @outside, ptr %second
  ret void
}

define internal void @initialize_endless() {
entry:
  store i32 1, ptr @endless
  call ptr @llvm.invariant.start.p0(i64 4, ptr @endless)
  br label %loop
loop:
  br label %loop
}

define i32 @read(i32 %index) {
  %place = getelementptr i32, ptr @squares, i32 %index
  %square = load i32, ptr %place
  %first = load i32, ptr @set_elsewhere
  %second = load i32, ptr @too_late
  %sum = add i32 %first, %second
  %all = add i32 %sum, %square
  ret i32 %all
}
