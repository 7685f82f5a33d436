; RUN: -passes=instcombine -check-each
; PRECISE-OUTPUT:

; The sum is 7 or 8.
define i64 @sum_of_a_choice(i1 %c, ptr %out) {
  %length = select i1 %c, i64 3, i64 2
  store i64 %length, ptr %out
  %total = add i64 %length, 5
  %least = call i64 @llvm.umin.i64(i64 %total, i64 7)
  ret i64 %least
}
;> define i64 @sum_of_a_choice(i1 %c, ptr %out) {
;>   %length = select i1 %c, i64 3, i64 2
;>   store i64 %length, ptr %out, align 4
;>   ret i64 7
;> }

define i64 @undecided(i1 %c, ptr %out) {
  %length = select i1 %c, i64 3, i64 1
  store i64 %length, ptr %out
  %total = add i64 %length, 5
  %least = call i64 @llvm.umin.i64(i64 %total, i64 7)
  ret i64 %least
}
;> define i64 @undecided(i1 %c, ptr %out) {
;>   %length = select i1 %c, i64 3, i64 1
;>   store i64 %length, ptr %out, align 4
;>   %total = add nuw nsw i64 %length, 5
;>   %least = call i64 @llvm.umin.i64(i64 %total, i64 7)
;>   ret i64 %least
;> }

; Rust packs a `Result<[u8; 4], _>` into one integer, whose lowest bit is the tag.
define i1 @shifted_in(i32 %payload, ptr %out) {
  %wide = zext i32 %payload to i40
  %packed = shl nuw i40 %wide, 8
  store i40 %packed, ptr %out
  %tag = trunc i40 %packed to i1
  ret i1 %tag
}
;> define i1 @shifted_in(i32 %payload, ptr %out) {
;>   %wide = zext i32 %payload to i40
;>   %packed = shl nuw i40 %wide, 8
;>   store i40 %packed, ptr %out, align 4
;>   ret i1 false
;> }

define i16 @partly_shifted_in(i40 %wide, ptr %out) {
  %packed = shl i40 %wide, 8
  store i40 %packed, ptr %out
  %low = trunc i40 %packed to i16
  ret i16 %low
}
;> unchanged
