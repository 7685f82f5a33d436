dnl Checks that preprocess, compile, link and run, with answers of both kinds.
AC_INIT([probe], [1])
AC_CONFIG_HEADERS([config.h])
AC_PROG_CC
AC_PROG_CPP
AC_PROG_CXX
AC_C_BIGENDIAN
AC_C_INLINE
AC_SYS_LARGEFILE
AC_CHECK_HEADERS([no_such_header.h])
AC_CHECK_FUNCS([memmove no_such_function])
AC_CHECK_DECLS([strdup, no_such_name])
AC_CHECK_LIB([m], [cos])
AC_CHECK_MEMBERS([struct stat.st_blksize])
AC_CHECK_SIZEOF([long])
AC_FUNC_ALLOCA
AC_FUNC_MEMCMP
AC_OPENMP

dnl Any message at all fails this one.
AC_LANG_WERROR
CFLAGS="$CFLAGS -fsanitize=undefined"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM], [AC_DEFINE([HAVE_SANITIZER], [1], [Whether it is accepted in silence.])])
AC_OUTPUT
