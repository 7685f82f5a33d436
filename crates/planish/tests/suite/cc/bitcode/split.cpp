// clang-22 --target=x86_64-linux-gnu -O1 -fno-rtti -flto=thin -fwhole-program-vtables -fsplit-lto-unit -c split.cpp -o split.bc
struct Shape { virtual int area(); };
int Shape::area() { return 42; }
