; RUN: -passes=argpromotion
target triple = "bpf"

; BPF passes at most five arguments.
; CHECK: @crowded(ptr %pair,
define internal i64 @crowded(ptr %pair, i64 %a, i64 %b, i64 %c, i64 %d) {
  %first = load i64, ptr %pair
  %address = getelementptr i8, ptr %pair, i64 8
  %second = load i64, ptr %address
  %sum = add i64 %first, %second
  ret i64 %sum
}

; In the caller, the load would be undefined.
; CHECK: @reads_null(ptr %address)
define internal i64 @reads_null(ptr %address) null_pointer_is_valid {
  %value = load i64, ptr %address
  ret i64 %value
}

; In the caller, the load would be checked.
; CHECK: @unchecked(ptr %address)
define internal i64 @unchecked(ptr %address) {
  %value = load i64, ptr %address
  ret i64 %value
}

define void @caller(ptr %pair) {
  call i64 @crowded(ptr %pair, i64 1, i64 2, i64 3, i64 4)
  call i64 @reads_null(ptr null)
  ret void
}

define void @sanitized(ptr %address) sanitize_address {
  call i64 @unchecked(ptr %address)
  ret void
}
