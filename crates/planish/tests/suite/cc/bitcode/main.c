// clang-22 --target=x86_64-linux-gnu -O1 -fPIE -flto -c main.c -o main.bc
int helper(int), overridden(void);
__attribute__((weak)) void optional(void);
int main(void) { return helper(21) + overridden() + (optional != 0); }
