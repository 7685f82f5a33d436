; RUN: -passes=inline

declare void @use(...)

define internal i32 @choose(i1 %c, i32 %x) {
  br i1 %c, label %yes, label %no
yes:
  ret i32 %x
no:
  call void (...) @use()
  ret i32 0
}

; CHECK-LABEL: define i32 @pruned(
; CHECK-NOT: call
; CHECK: ret i32 %x
define i32 @pruned(i32 %x) {
  %r = call i32 @choose(i1 true, i32 %x)
  ret i32 %r
}

; CHECK-LABEL: define i32 @merged(
; CHECK: [[R:%.*]] = phi i32
; CHECK-NEXT: ret i32 [[R]]
define i32 @merged(i1 %c, i32 %x) {
  %r = call i32 @choose(i1 %c, i32 %x)
  ret i32 %r
}

define internal void @scribble(ptr byval(i64) %copy) {
  %local = alloca i32
  store i64 0, ptr %copy
  tail call void (...) @use()
  call void (...) @use(ptr %local)
  ret void
}

; CHECK-LABEL: define void @frame(
; CHECK-NEXT: %local = alloca i32
; CHECK-NEXT: [[COPY:%.*]] = alloca i64
; CHECK-NEXT: @llvm.lifetime.start.p0(ptr [[COPY]])
; CHECK-NEXT: @llvm.memcpy.p0.p0.i64(ptr align 8 [[COPY]], ptr %p, i64 8, i1 false)
; CHECK-NEXT: @llvm.lifetime.start.p0(ptr %local)
; CHECK-NEXT: store i64 0, ptr [[COPY]]
; CHECK-NOT: tail
; CHECK: @llvm.lifetime.end.p0(ptr %local)
define void @frame(ptr %p) {
  tail call void @scribble(ptr byval(i64) %p)
  ret void
}

define internal i32 @exclusive(ptr noalias %a, ptr %b) {
  store i32 1, ptr %b
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: define i32 @scopes(
; CHECK-NEXT: @llvm.experimental.noalias.scope.decl(metadata [[SCOPE:![0-9]+]])
; CHECK-NEXT: store i32 1, ptr %q, align 4, !noalias [[SCOPE]]
; CHECK-NEXT: load i32, ptr %p, align 4, !alias.scope [[SCOPE]]
define i32 @scopes(ptr %p, ptr %q) {
  %v = call i32 @exclusive(ptr %p, ptr %q)
  ret i32 %v
}

define internal void @grows(i64 %n) alwaysinline {
  %buffer = alloca i8, i64 %n
  call void (...) @use(ptr %buffer)
  ret void
}

; CHECK-LABEL: define void @dynamic(
; CHECK-NEXT: [[TOP:%.*]] = call ptr @llvm.stacksave
; CHECK: @llvm.stackrestore.p0(ptr [[TOP]])
define void @dynamic(i64 %n) {
  call void @grows(i64 %n)
  ret void
}
