; RUN: -passes=argument-attrs

@object = global i32 0
@maybe = extern_weak global i32
declare void @use(...)

define void @root(i32 noundef %any, ptr noundef %unknown, i8 %byte) {
  %slot = alloca i32
  %widened = zext i8 %byte to i32
  call void @outer(i32 1, ptr %slot, i32 %widened)
  call void @outer(i32 2, ptr @object, i32 -1)
  call void @inner(i32 7, ptr @object)
  call void @once_unknown(i32 1, ptr @object, ptr @object)
  call void @once_unknown(i32 %any, ptr %unknown, ptr @maybe)
  call void @may_be_undef(i32 1, ptr @object)
  call void @address_taken(i32 1)
  call void (...) @use(ptr @address_taken)
  call void @exported(i32 1)
  call void @counts(i32 0)
  call void @declared(i32 3, i32 3)
  call void @declared(i32 4, i32 200)
  ret void
}

; CHECK: void @outer(i32 noundef range(i32 1, 3) %mode, ptr noundef nonnull %p, i32 noundef range(i32 -1, 256) %n)
define internal void @outer(i32 noundef %mode, ptr noundef %p, i32 noundef %n) {
  call void (...) @use(i32 %n)
  call void @outer(i32 %mode, ptr %p, i32 %n)
  call void @inner(i32 %mode, ptr %p)
  ret void
}

; CHECK: void @inner(i32 noundef range(i32 1, 8) %mode, ptr noundef nonnull %p)
define internal void @inner(i32 noundef %mode, ptr noundef %p) {
  call void (...) @use(i32 %mode, ptr %p)
  ret void
}

; CHECK: void @once_unknown(i32 noundef %x, ptr noundef %p, ptr noundef %weak)
define internal void @once_unknown(i32 noundef %x, ptr noundef %p, ptr noundef %weak) {
  call void (...) @use(ptr %p, ptr %weak)
  call void @handed_on(i32 %x)
  call void @handed_on(i32 1)
  ret void
}

; CHECK: void @handed_on(i32 noundef %x)
define internal void @handed_on(i32 noundef %x) {
  call void (...) @use(i32 %x)
  call void @handed_on_again(i32 %x)
  call void @handed_on_again(i32 1)
  ret void
}

; CHECK: void @handed_on_again(i32 noundef %x)
define internal void @handed_on_again(i32 noundef %x) {
  call void (...) @use(i32 %x)
  ret void
}

; CHECK: void @may_be_undef(i32 %x, ptr %p)
define internal void @may_be_undef(i32 %x, ptr %p) {
  call void (...) @use(i32 %x, ptr %p)
  ret void
}

; CHECK: void @address_taken(i32 noundef %x)
define internal void @address_taken(i32 noundef %x) {
  call void (...) @use(i32 %x)
  ret void
}

; CHECK: void @exported(i32 noundef %x)
define void @exported(i32 noundef %x) {
  call void (...) @use(i32 %x)
  ret void
}

; CHECK: void @counts(i32 noundef %depth)
define internal void @counts(i32 noundef %depth) {
  %deeper = add i32 %depth, 1
  call void @counts(i32 %deeper)
  ret void
}

; CHECK: void @declared(i32 noundef range(i32 3, 5) %narrowed, i32 noundef range(i32 0, 10) %kept)
define internal void @declared(i32 noundef range(i32 0, 10) %narrowed, i32 noundef range(i32 0, 10) %kept) {
  call void (...) @use(i32 %narrowed, i32 %kept)
  ret void
}
