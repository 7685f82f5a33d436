# A library that the link never saw uses a function and a variable of the program.
compile main.c "$PRINTF"' void *dlopen(const char *, int), *dlsym(void *, const char *);
    int counter = 1; int service(int x) { return 2 * x; } int spare(void) { return 0; }
    int main(void) {
        void (*plug)(void) = (void (*)(void))dlsym(dlopen("./plugin.so", 2), "plug");
        plug();
        printf("%d", counter);
    }'
echo 'extern int counter; int service(int); void plug(void) { counter = service(counter + 20); }' >plugin.c
gcc -shared -fPIC plugin.c -o plugin.so
link program -Wl,--export-dynamic main.o
prints 42 ./program

echo '{ counter; service; };' >exports
link program -Wl,--dynamic-list=exports main.o
prints 42 ./program
lacks ' spare$' nm program
