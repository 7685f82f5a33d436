# Slow. Libtool, with a convenience library inside one that is both static and shared, and a list of exports.
write_project
cat >configure.ac <<'END'
AC_INIT([answer], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
LT_INIT
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
cat >Makefile.am <<'END'
noinst_LTLIBRARIES = libtwice.la
libtwice_la_SOURCES = twice.c
lib_LTLIBRARIES = libanswer.la
libanswer_la_SOURCES = answer.c
libanswer_la_LIBADD = libtwice.la
libanswer_la_LDFLAGS = -export-symbols-regex '^answer$$'
bin_PROGRAMS = with-shared with-static
LDADD = libanswer.la
with_shared_SOURCES = main.c
with_static_SOURCES = main.c
with_static_LDFLAGS = -static
END
autoreconf --install 2>log || fail "$(cat log)"
# GNU ar and nm try each plugin of the system, and those of older LLVMs complain.
{ ./configure CC=planish-cc CFLAGS='-O2 -flto' LDFLAGS="$USE_LINKER" && make; } 2>log || fail "$(cat log)"
lacks planish cat log
is_planishs .libs/libanswer.so
has ' T answer$' nm --dynamic .libs/libanswer.so
lacks ' twice$' nm .libs/libanswer.so
is_planishs with-static
prints 42 ./with-shared
prints 42 ./with-static
lacks ' (answer|twice)$' nm with-static
