; What a front end writes for this C, before any optimization:
;
;   static int square(int x) { return x * x; }
;   int sum_of_squares(int n) {
;       int sum = 0;
;       for (int i = 0; i < n; i++) sum += square(i);
;       return sum;
;   }

define internal i32 @square(i32 %x) {
entry:
  %x.addr = alloca i32
  store i32 %x, ptr %x.addr
  %left = load i32, ptr %x.addr
  %right = load i32, ptr %x.addr
  %product = mul nsw i32 %left, %right
  ret i32 %product
}

define i32 @sum_of_squares(i32 %n) {
entry:
  %sum = alloca i32
  %i = alloca i32
  store i32 0, ptr %sum
  store i32 0, ptr %i
  br label %test

test:
  %count = load i32, ptr %i
  %more = icmp slt i32 %count, %n
  br i1 %more, label %body, label %done

body:
  %index = load i32, ptr %i
  %squared = call i32 @square(i32 %index)
  %old = load i32, ptr %sum
  %new = add nsw i32 %old, %squared
  store i32 %new, ptr %sum
  %next = add nsw i32 %index, 1
  store i32 %next, ptr %i
  br label %test

done:
  %result = load i32, ptr %sum
  ret i32 %result
}
