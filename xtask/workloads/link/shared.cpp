// Compiled once for each value of UNIT. The units share templates, inline variables, tables and types.

#define PASTE(a, b) a##b
#define NAME(a, b) PASTE(a, b)

int next();

struct Shape {
    virtual ~Shape() {}
    virtual int area() const { return 0; }
    template <class T> T scaled(T factor) const { return area() * factor; }
};

struct Later;
#if UNIT > 0
struct Later {
    long value;
};
#endif

struct Keyed : virtual Shape {
    Keyed();
    virtual int area() const;
};
#if UNIT == 1
Keyed::Keyed() {}
int Keyed::area() const { return next(); }
#endif

template <class T> struct Counter {
    static inline int start = next();
    static int count() {
        static int value = next();
        return value++ + start;
    }
};

inline int twice(int x) { return 2 * x; }
template <int (*function)(int)> int apply(int x) { return function(x); }
inline thread_local int per_thread = next();

namespace {
struct Own : Shape {
    char bytes[UNIT + 1];
    int area() const override { return sizeof bytes; }
} own;
}

static const char *label() { return "unit"; }
__attribute__((weak)) int overridable() { return UNIT; }
__attribute__((used)) static int kept = UNIT;

int NAME(unit, UNIT)(Later *, Shape &shape) {
    try {
        Keyed keyed;
        auto local = [](int x) { return x + UNIT; };
        if (dynamic_cast<Keyed *>(&shape)) throw Shape();
        return Counter<char>::count() + Counter<char[UNIT + 1]>::count() + apply<twice>(local(per_thread)) + *label() +
               shape.scaled(1) + own.scaled((unsigned _BitInt(UNIT + 2))1);
    } catch (const Shape &caught) {
        return caught.area();
    }
}
