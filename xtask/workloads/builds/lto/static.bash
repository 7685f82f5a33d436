# The C library is an archive, of which the code generator needs members that the bitcode does not name.
compile main.c "$PRINTF"' double rest(double, double); __thread int offset = 40;
    int main(int count, char **arguments) { offset += rest(7 + count, 3); printf("%d", offset); }'
compile rest.c 'double rest(double x, double y) { return __builtin_fmod(x, y); }' -fno-math-errno
for kind in -static -static-pie; do
    # gold cannot make the second kind.
    [[ $LINKER$kind != gold-static-pie ]] || continue
    link program $kind main.o rest.o -lm
    lacks INTERP readelf --program-headers --wide program
    prints 42 ./program
done
