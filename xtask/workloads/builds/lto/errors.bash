# A link that cannot work says why, names the files, and leaves no result.
refuses() {
    fails planish-cc -O2 -flto -fuse-ld="$LINKER" -o program "$@"
    lacks 'panicked|has a bug|Stack dump' cat messages
    [[ ! -e program ]] || fail "$* left a program"
}
compile main.c 'int clash(void), absent(void); int main(void) { return clash() + absent(); }'
compile first.c 'int clash(void) { return 1; }'
compile second.c 'int clash(void) { return 2; } int absent(void) { return 0; }'
refuses main.o first.o second.o
for word in '(multiple definition|duplicate symbol).*clash' 'first\.[co]' 'second\.[co]'; do
    has "$word" cat messages
done

refuses main.o first.o
has 'undefined.*absent' cat messages

head -c 1000 second.o >damaged.o
refuses main.o damaged.o
has 'damaged\.o' cat messages
