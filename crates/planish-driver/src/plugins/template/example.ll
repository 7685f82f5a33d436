define i32 @double(i32 %x) {
  %twice = mul i32 %x, 2
  ret i32 %twice
}
