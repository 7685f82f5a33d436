# Slow. Meson's b_lto in both of its modes, with a static and a shared library.
write_project
cat >meson.build <<'END'
project('answer', 'c')
libraries = both_libraries('answer', 'answer.c', 'twice.c')
executable('with-static', 'main.c', link_with: libraries.get_static_lib())
executable('with-shared', 'main.c', link_with: libraries.get_shared_lib())
END
# As with clang-22, Meson would take the `llvm-ar` of any version.
export AR=llvm-ar-22
CC=planish-cc LDFLAGS=$USE_LINKER meson setup --buildtype=release -Db_lto=true build
# Meson allows ThinLTO only with gold and lld.
for mode in default $([[ $LINKER == bfd ]] || echo thin); do
    meson configure -Db_lto_mode=$mode -Db_lto_threads=2 build
    ninja -C build
    check_built_project build libanswer.so
done
