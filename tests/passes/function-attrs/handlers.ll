; RUN: -passes=function-attrs,simplifycfg

; The search for a handler goes on past a pad that does not catch everything, even one that never resumes.

@int = external constant ptr
declare i32 @personality(...)
declare void @may_throw()
declare void @note() nounwind

define void @catches_one_type() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr @int
  call void @note()
  br label %done
done:
  ret void
}

define void @cleans_up_and_stops() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %passing = landingpad { ptr, i32 } cleanup
  call void @note()
  unreachable
done:
  ret void
}

define void @catches_all() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  call void @note()
  br label %done
done:
  ret void
}

; CHECK-LABEL: define void @caller(
; CHECK: invoke void @catches_one_type()
; CHECK: invoke void @cleans_up_and_stops()
; CHECK: call void @catches_all()
define void @caller() personality ptr @personality {
  invoke void @catches_one_type() to label %second unwind label %pad
second:
  invoke void @cleans_up_and_stops() to label %third unwind label %pad
third:
  invoke void @catches_all() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  call void @note()
  br label %done
done:
  ret void
}
