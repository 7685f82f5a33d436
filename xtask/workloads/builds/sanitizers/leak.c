//== small-and-private
NOINLINE int pick(int n) {
    int *table = malloc(64);
    for (int i = 0; i < 16; i++) table[i] = i * n;
    return table[n & 15];
}
NOINLINE void clear_stack(void) {
    char bytes[4096] = {0};
    escape(bytes);
}
int main(void) {
    printf("%d\n", pick(HIDE(3)));
    clear_stack();
}
