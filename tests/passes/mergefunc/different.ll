; Each function differs from the first in one way, or may not give up its own address or code.
; RUN: -passes=mergefunc
; PRECISE-OUTPUT:

target triple = "x86_64-unknown-linux-gnu"

$in_comdat = comdat any

@a = global i32 0
@b = global i32 0
@handler = global ptr @handed_out
@llvm.used = appending global [1 x ptr] [ptr @used]

define internal i32 @first(i32 %x) unnamed_addr {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @flag(i32 %x) unnamed_addr {
  %v = load i32, ptr @a
  %r = sub nsw i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @order(i32 %x) unnamed_addr {
  %v = load i32, ptr @a
  %r = sub i32 %v, %x
  ret i32 %r
}
;> unchanged

define internal i32 @global(i32 %x) unnamed_addr {
  %v = load i32, ptr @b
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @volatile(i32 %x) unnamed_addr {
  %v = load volatile i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @range(i32 %x) unnamed_addr {
  %v = load i32, ptr @a, !range !{i32 0, i32 2}
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @attribute(i32 inreg %x) unnamed_addr {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal fastcc i32 @convention(i32 %x) unnamed_addr {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @section(i32 %x) unnamed_addr section "hot" {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @typed(i32 %x) unnamed_addr !kcfi_type !{i32 1} {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @compared(i32 %x) {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define i32 @compared_elsewhere(i32 %x) local_unnamed_addr {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @handed_out(i32 %x) local_unnamed_addr {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define weak i32 @weak(i32 %x) unnamed_addr {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @in_comdat(i32 %x) unnamed_addr comdat {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged

define internal i32 @used(i32 %x) unnamed_addr {
  %v = load i32, ptr @a
  %r = sub i32 %x, %v
  ret i32 %r
}
;> unchanged
