; RUN: -O2
; MemorySanitizer takes the result of a `freeze` to be initialized, so no pass adds one.

target triple = "x86_64-unknown-linux-gnu"

; CHECK-NOT: freeze
; CHECK: define{{.*}} @last(
; CHECK-NOT: freeze

define i32 @halves(i16 %low, i16 %high) sanitize_memory {
  %word = alloca i32
  store i16 %low, ptr %word
  %upper = getelementptr i8, ptr %word, i64 2
  store i16 %high, ptr %upper
  %whole = load i32, ptr %word
  ret i32 %whole
}

define i64 @lanes(ptr %p, <2 x i32> %lanes) sanitize_memory {
  store <2 x i32> %lanes, ptr %p
  %whole = load i64, ptr %p
  ret i64 %whole
}

define i32 @remainder(i32 %x) sanitize_memory {
  %small = and i32 %x, 15
  %rest = urem i32 %small, 10
  ret i32 %rest
}

define i32 @sum(i32 %step) sanitize_memory {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %sum = add i32 %total, %step
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 1000
  br i1 %more, label %loop, label %done
done:
  ret i32 %sum
}

define void @last(ptr %p, i64 %n) sanitize_memory {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 7, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
