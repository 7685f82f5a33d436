# Slow. A program that is large enough for several partitions has the same bytes on any number of cores.
for file in 0 1 2 3; do
    for function in {0..199}; do
        echo "static unsigned state$function; static unsigned step$function(unsigned x) {
            for (unsigned i = x & 7; i--;) x = x & 1 ? x * $function + $file + state$function++ : x / ($function + 3) ^ i << 9;
            return x + \"file $file, step $function\"[x & 7]; }"
    done >part$file.c
    echo "unsigned (*steps$file[])(unsigned) = {$(printf 'step%s, ' {0..199})};" >>part$file.c
done
echo "$PRINTF"' extern unsigned (*steps0[])(unsigned), (*steps1[])(unsigned), (*steps2[])(unsigned), (*steps3[])(unsigned);
    int main(void) {
        unsigned x = 1;
        for (int i = 0; i < 200; i++) x = steps0[i](steps1[i](steps2[i](steps3[i](x))));
        printf("%u", x);
    }' >main.c
gcc ./*.c -o reference
planish-cc -O2 $DEBUG -flto -c ./*.c

prints 2 taskset -c 0,1 nproc
COMPILER='taskset -c 0 planish-cc' link one ./*.o
COMPILER='taskset -c 0,1 planish-cc' link two ./*.o
PLANISH_FLAGS=--threads=7 link seven ./*.o
cmp one two >&2
cmp one seven >&2
prints "$(./reference)" ./one
llvm-dwarfdump-22 --verify --quiet one
