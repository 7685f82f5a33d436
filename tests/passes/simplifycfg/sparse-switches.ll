; RUN: -passes=simplifycfg<switch-to-lookup>
; PRECISE-OUTPUT:

target datalayout = "e-n8:16:32:64"

declare void @one()
declare void @two()

define i1 @is_space(i8 %c) {
entry:
  switch i8 %c, label %last [ i8 32, label %join  i8 9, label %join  i8 10, label %join ]
last:
  %is.return = icmp eq i8 %c, 13
  br label %join
join:
  %result = phi i1 [ true, %entry ], [ true, %entry ], [ true, %entry ], [ %is.return, %last ]
  ret i1 %result
}
;> define i1 @is_space(i8 %c) {
;> entry:
;>   %0 = sub i8 %c, 9
;>   %1 = icmp ult i8 %0, 24
;>   %2 = zext i8 %0 to i64
;>   %3 = lshr i64 8388627, %2
;>   %4 = trunc i64 %3 to i1
;>   %result = select i1 %1, i1 %4, i1 false
;>   ret i1 %result
;> }

define void @strided(i32 %x) {
entry:
  switch i32 %x, label %done [ i32 -8, label %a  i32 0, label %b  i32 8, label %a  i32 24, label %b ]
a:
  call void @one()
  ret void
b:
  call void @two()
  ret void
done:
  ret void
}
;> define void @strided(i32 %x) {
;> entry:
;>   %0 = sub i32 %x, -8
;>   %1 = call i32 @llvm.fshl.i32(i32 %0, i32 %0, i32 29)
;>   switch i32 %1, label %done [
;>     i32 0, label %a
;>     i32 1, label %b
;>     i32 2, label %a
;>     i32 4, label %b
;>   ]
;> a:
;>   call void @one()
;>   ret void
;> b:
;>   call void @two()
;>   ret void
;> done:
;>   ret void
;> }

define void @powers(i32 %x) {
entry:
  switch i32 %x, label %never [ i32 1, label %a  i32 2, label %b  i32 4, label %a  i32 64, label %b ]
a:
  call void @one()
  ret void
b:
  call void @two()
  ret void
never:
  unreachable
}
;> define void @powers(i32 %x) {
;> entry:
;>   %0 = call i32 @llvm.cttz.i32(i32 %x, i1 false)
;>   switch i32 %0, label %never [
;>     i32 0, label %a
;>     i32 1, label %b
;>     i32 2, label %a
;>     i32 6, label %b
;>   ]
;> a:
;>   call void @one()
;>   ret void
;> b:
;>   call void @two()
;>   ret void
;> never:
;>   unreachable
;> }

define i8 @own_constants(i8 %c) {
entry:
  switch i8 %c, label %other [ i8 34, label %quote  i8 92, label %backslash  i8 117, label %letter ]
quote:
  br label %join
backslash:
  br label %join
letter:
  br label %join
other:
  call void @one()
  br label %join
join:
  %byte = phi i8 [ 34, %quote ], [ 92, %backslash ], [ 0, %letter ], [ 1, %other ]
  ret i8 %byte
}
;> define i8 @own_constants(i8 %c) {
;> entry:
;>   switch i8 %c, label %other [
;>     i8 34, label %join
;>     i8 92, label %join
;>     i8 117, label %letter
;>   ]
;> letter:
;>   br label %join
;> other:
;>   call void @one()
;>   br label %join
;> join:
;>   %byte = phi i8 [ 0, %letter ], [ 1, %other ], [ %c, %entry ], [ %c, %entry ]
;>   ret i8 %byte
;> }
;> declare i32 @llvm.fshl.i32(i32, i32, i32) nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
;> declare i32 @llvm.cttz.i32(i32, i1 immarg) nocallback nofree nosync nounwind speculatable willreturn memory(none)
