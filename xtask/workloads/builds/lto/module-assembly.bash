# Assembly at file scope defines a symbol, calls a global and a static function, and loses to a strong definition.
compile main.c "$PRINTF"' int through_global(int), through_static(int), replaced(void);
    int global(int x) { return 2 * x; }
    int replaced(void) { return 3; }
    int main(void) { printf("%d %d %d", through_global(21), through_static(1), replaced()); }'
compile jumps.c '__attribute__((used)) static int local(int x) { return x + 1; }
    __asm__(".pushsection .text\n"
            ".globl through_global, through_static\n"
            ".weak replaced\n"
            "through_global: jmp global@PLT\n"
            "through_static: jmp local\n"
            "replaced: ud2\n"
            ".popsection");'
link program main.o jumps.o
prints '42 2 3' ./program
