// clang-22 --target=x86_64-linux-gnu -O1 -fPIE -fcommon -flto=thin -c library.c -o library.bc
int helper(int x) { return 2 * x; }
__attribute__((weak)) int overridden(void) { return 1; }
__attribute__((visibility("hidden"))) int unused(void) { return 3; }
__attribute__((section("plugins"))) int entry = 4;
long common;
