; RUN: -passes=instsimplify

; Two slots that are never live together may be given one address.

; UNCHANGED: @one_after_the_other
define i1 @one_after_the_other() {
  %a = alloca i32
  %b = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  %same = icmp eq ptr %a, %b
  call void @llvm.lifetime.end.p0(ptr %b)
  ret i1 %same
}

; UNCHANGED: @ended_on_one_path
define i1 @ended_on_one_path(i1 %ends) {
  %a = alloca i32
  %b = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  br i1 %ends, label %end, label %join
end:
  call void @llvm.lifetime.end.p0(ptr %a)
  br label %join
join:
  call void @llvm.lifetime.start.p0(ptr %b)
  %same = icmp eq ptr %a, %b
  ret i1 %same
}

; CHECK-LABEL: @nested(
; CHECK: ret i1 false
define i1 @nested(i1 %again) {
  %a = alloca i32
  %b = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %b)
  %same = icmp eq ptr %b, %a
  call void @llvm.lifetime.end.p0(ptr %b)
  br i1 %again, label %loop, label %exit
exit:
  call void @llvm.lifetime.end.p0(ptr %a)
  ret i1 %same
}

; CHECK-LABEL: @one_always_live(
; CHECK: ret i1 false
define i1 @one_always_live() {
  %a = alloca i32
  %b = alloca i32
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  %same = icmp eq ptr %a, %b
  ret i1 %same
}
