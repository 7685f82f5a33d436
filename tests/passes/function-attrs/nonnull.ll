; RUN: -passes=function-attrs

@fallback = global i8 0

; CHECK: define nonnull ptr @either(
define ptr @either(ptr nonnull %given, i1 %which) {
  %chosen = select i1 %which, ptr %given, ptr @fallback
  ret ptr %chosen
}

; CHECK: define ptr @may_be_null(
define ptr @may_be_null(ptr %given, i1 %which) {
  %chosen = select i1 %which, ptr %given, ptr @fallback
  ret ptr %chosen
}
