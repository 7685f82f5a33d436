# A virtual call with one target becomes direct, and an exception crosses files.
options=(-fwhole-program-vtables -fvisibility=hidden)
shape='struct Shape { virtual int area(int) const = 0; }; Shape *make();'
compile main.cpp "extern \"C\" $PRINTF $shape"'
    extern "C" __attribute__((noinline)) int measure(Shape *shape, int x) { return shape->area(x) + 1; }
    int main(int count, char **) {
        Shape *volatile shape = make();
        try { printf("%d ", measure(shape, count)); measure(shape, -count); } catch (int code) { printf("%d", code); }
    }' "${options[@]}"
compile square.cpp "$shape"'
    struct Square : Shape { int area(int x) const override { if (x < 0) throw 7; return 41 * x; } };
    Shape *make() { return new Square; }' "${options[@]}"
COMPILER=planish-c++ link program "${options[@]}" main.o square.o
prints '42 7' ./program
has '<measure>:' objdump --disassemble=measure program
lacks '(call|jmp) +\*' objdump --disassemble=measure program
