# Slow. Overflows of the heap and of another file's global are reported at their line, and a correct run is not.
options=(-fsanitize=address -g)
compile main.c "$PRINTF"' void *calloc(unsigned long, unsigned long), free(void *); extern int table[]; int get(int *, int);
    int main(int count, char **arguments) {
        int *volatile heap = calloc(4, sizeof(int));
        printf("%d", get(count == 2 ? heap : table, count > 1 ? 4 : 3));
        free(heap);
    }' "${options[@]}"
compile get.c 'int table[4] = {1, 2, 3, 42};
    int get(int *numbers, int index) { return numbers[index]; }' "${options[@]}"
link program "${options[@]}" main.o get.o 2>messages || fail "$(cat messages)"
# gold says this of the sanitizer's own library, with any compiler.
sed "/Cannot export local symbol '__asan_/d" messages >&2
prints 42 ./program
export ASAN_SYMBOLIZER_PATH=$(command -v llvm-symbolizer-22)
fails ./program heap
has 'SUMMARY.*heap-buffer-overflow.*get\.c:2' cat messages
fails ./program a global
has 'SUMMARY.*global-buffer-overflow.*get\.c:2' cat messages
