; RUN: -passes=gvn

; What was worked out from a promise must not outlive it.

; With %i at 127, the second address is 256 bytes before %next, not at it.
; CHECK-LABEL: define i8 @flag_dropped_from_an_index(
; CHECK: %seen = load i8
; CHECK-NEXT: ret i8 %seen
define i8 @flag_dropped_from_an_index(ptr %p, i8 %i, i1 %c) {
  %exact = add nsw i8 %i, 1
  %first = getelementptr i8, ptr %p, i8 %exact
  br i1 %c, label %early, label %late
late:
  %wrapping = add i8 %i, 1
  %second = getelementptr i8, ptr %p, i8 %wrapping
  %at = getelementptr i8, ptr %p, i8 %i
  %next = getelementptr i8, ptr %at, i64 1
  store i8 7, ptr %next
  %seen = load i8, ptr %second
  ret i8 %seen
early:
  %value = load i8, ptr %first
  ret i8 %value
}

; The same, with the arms the other way round.
; CHECK-LABEL: define i8 @flag_dropped_in_the_other_arm(
; CHECK: %seen = load i8
; CHECK-NEXT: ret i8 %seen
define i8 @flag_dropped_in_the_other_arm(ptr %p, i8 %i, i1 %c) {
  %exact = add nsw i8 %i, 1
  %first = getelementptr i8, ptr %p, i8 %exact
  br i1 %c, label %late, label %early
late:
  %wrapping = add i8 %i, 1
  %second = getelementptr i8, ptr %p, i8 %wrapping
  %at = getelementptr i8, ptr %p, i8 %i
  %next = getelementptr i8, ptr %at, i64 1
  store i8 7, ptr %next
  %seen = load i8, ptr %second
  ret i8 %seen
early:
  %value = load i8, ptr %first
  ret i8 %value
}

; A poison lane elsewhere in the vector must not spoil the bytes that are read.
; CHECK-LABEL: define i64 @part_of_a_vector(
; CHECK-NEXT: freeze <4 x i32> %lanes
define i64 @part_of_a_vector(ptr %p, <4 x i32> %lanes) {
  store <4 x i32> %lanes, ptr %p
  %part = load i64, ptr %p
  ret i64 %part
}
