# Calls that the code generator adds reach the run-time library, or the program's own definitions in bitcode.
compile main.c "$PRINTF"' int main(int count, char **arguments) {
        unsigned __int128 wide = (unsigned __int128)42 << 70;
        volatile _Float16 half = count;
        printf("%d %g", (int)(wide / ((unsigned __int128)count << 70)), half + 0.5);
    }'
for library in libgcc compiler-rt; do
    link program main.o --rtlib=$library
    prints '42 1.5' ./program
done

compile start.c 'struct block { char bytes[4096]; } from = {{[4000] = 42}}, to, *volatile places[] = {&from, &to};
    __attribute__((force_align_arg_pointer)) void _start(void) {
        *places[1] = *places[0];
        *places[0] = (struct block){0};
        __asm__ volatile("syscall" : : "a"(60), "D"(places[1]->bytes[4000] != 42 || places[0]->bytes[4000]));
    }'
compile memory.c 'void *memcpy(void *to, const void *from, unsigned long size) {
        while (size--) ((char *)to)[size] = ((const char *)from)[size];
        return to;
    }
    void *memset(void *to, int value, unsigned long size) {
        while (size--) ((char *)to)[size] = value;
        return to;
    }' -ffreestanding
link program -nostdlib -static start.o memory.o
./program

# Here nothing in the bitcode gives the linker a reason to extract them.
llvm-ar-22 qcs memory.a memory.o
link program -nostdlib -static start.o memory.a
./program
