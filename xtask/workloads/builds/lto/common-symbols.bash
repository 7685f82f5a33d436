# A common symbol has the largest size and alignment of its definitions, whichever of them are bitcode and come first.
common() {
    echo "char shared[$1] __attribute__((common, aligned($2)));"
}

# Usage: is_laid_out SIZE ALIGNMENT INPUT...
is_laid_out() {
    local address size
    link program "${@:3}"
    read -r address size _ < <(nm --print-size program | grep ' shared$')
    ((16#$size == $1 && 16#$address % $2 == 0)) || fail "${*:3} put 0x$size bytes at 0x$address"
}

compile main.c "$(common 16 4) int use(void); int main(void) { return shared[1] + use(); }"
native aligned.c "$(common 8 65536) int use(void) { return shared[2]; }"
native large.c "$(common 64 1) int use(void) { return shared[2]; }"
ar qcs aligned.a aligned.o
is_laid_out 16 65536 main.o aligned.o
is_laid_out 16 65536 aligned.o main.o
is_laid_out 16 65536 main.o aligned.a
is_laid_out 64 4 main.o large.o
is_laid_out 64 4 large.o main.o
if [[ $LINKER == lld ]]; then
    gcc -shared -fPIC large.c -o large.so
    is_laid_out 64 4 main.o ./large.so
    echo '.comm shared,8,24' | as -o odd.o
    ar qcs odd.a odd.o
    is_laid_out 16 65536 main.o aligned.o odd.a
fi
