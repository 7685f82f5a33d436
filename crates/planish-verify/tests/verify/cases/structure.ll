declare i32 @get()
declare i32 @personality(...)

;; valid
define i32 @f(i32 %n) {
entry:
  switch i32 %n, label %join [ i32 1, label %join  i32 2, label %loop ]
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 true, label %loop, label %join
join:
  %r = phi i32 [ 7, %entry ], [ %next, %loop ], [ 7, %entry ]
  ret i32 %r
dead:
  %self = add i32 %self, %r
  br label %dead
}
;; error: the definition of %b does not dominate
define void @f() { %a = add i32 %b, 1  %b = add i32 1, 1  ret void }
;; error: the definition of %a does not dominate
define void @f() { %a = add i32 %a, 1  ret void }
;; error: the definition of %x does not dominate
define i32 @f(i1 %c) { br i1 %c, label %a, label %b  a: %x = call i32 @get()  br label %b  b: ret i32 %x }
;; error: the definition of %x does not dominate
define i32 @f() personality ptr @personality {
  %x = invoke i32 @get() to label %ok unwind label %pad
ok: ret i32 %x
pad: %e = landingpad i8 cleanup  ret i32 %x
}
;; error: it has 1 for 2
define void @f(i1 %c) { e: br i1 %c, label %a, label %a  a: %p = phi i8 [ 0, %e ]  ret void }
;; error: different inputs from %e
define void @f(i1 %c) { e: br i1 %c, label %a, label %a  a: %p = phi i8 [ 0, %e ], [ 1, %e ]  ret void }
;; error: more inputs than edges from %e
define void @f() { e: br label %a  a: %p = phi i8 [ 0, %e ], [ 0, %e ]  br label %a }
;; error: does not jump to its block
define void @f() { br label %a  a: %p = phi i8 [ 0, %a ]  ret void }
;; error: phis must come first
define void @f() { e: br label %a  a: %x = add i8 1, 1  %p = phi i8 [ 0, %e ]  ret void }
;; error: nothing can jump to the entry block
define void @f() { e: br label %e }
;; error: power of two of whole bytes
define void @f(ptr %p) { %x = load atomic i24, ptr %p seq_cst, align 4  ret void }
;; error: an atomic access must be of integers
define void @f(ptr %p) { store atomic { i32 } zeroinitializer, ptr %p seq_cst, align 4  ret void }
;; valid
define void @f(ptr %p) { %x = load atomic <2 x i32>, ptr %p seq_cst, align 8  ret void }
;; error: as wide as the address
define void @f(ptr %p) { %x = ptrtoaddr ptr %p to i16  ret void }
;; error: `naked` function cannot use
define i8 @f(i8 %x) naked { ret i8 %x }
;; error: a `swifterror` slot can only be
define ptr @f(ptr swifterror %e) { ret ptr %e }
;; error: a `swifterror` slot must hold one pointer
define void @f() { %e = alloca swifterror i32  ret void }
;; error: cannot name the entry block
define ptr @f() { e: ret ptr blockaddress(@f, %e) }
