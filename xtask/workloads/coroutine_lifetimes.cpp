// Checks that every object of a coroutine is destroyed exactly once, however the coroutine ends. Build with -std=c++20.
// It checks itself, since clang's own build gets several of these cases wrong.

#include <coroutine>
#include <cstdio>
#include <cstdlib>

using std::coroutine_handle;

static int alive, frames;

static void check(bool holds, const char *what, const char *where) {
    if (holds) return;
    std::fprintf(stderr, "%s: %s\n", where, what);
    std::exit(1);
}

// Owns memory, so that a second destructor call is also a double free.
struct [[clang::trivial_abi]] Tracked {
    int *cell = new int(++alive);
    Tracked() = default;
    Tracked(Tracked &&other) noexcept : cell(other.cell) { other.cell = nullptr, alive++; }
    void clear() { delete cell, cell = nullptr; }
    ~Tracked() { delete cell, alive--; }
};

template <bool suspends> struct Awaiter {
    Tracked tracked;
    bool await_ready() noexcept { return !suspends; }
    void await_suspend(coroutine_handle<>) noexcept {}
    void await_resume() noexcept {}
};

struct Proxy {
    coroutine_handle<> handle;
    Tracked tracked;
};

enum { Lazy = 1, Lingers = 2, Proxied = 4, NoReturn = 8, FinalReference = 16, Options = 32 };

template <int options> struct Task {
    coroutine_handle<> handle;
    Task(coroutine_handle<> handle) : handle(handle) {}
    Task(Proxy &&proxy) : handle(proxy.handle) { proxy.tracked.clear(); }

    struct Rethrows {
        void unhandled_exception() { throw; }
    };
    struct NeverReturns {
        [[noreturn]] void unhandled_exception() { throw; }
    };
    static auto base() {
        if constexpr (options & NoReturn) return NeverReturns{};
        else return Rethrows{};
    }

    struct promise_type : decltype(base()) {
        Tracked tracked;
        promise_type() {}
        static void *operator new(std::size_t size) { return frames++, std::malloc(size); }
        static void operator delete(void *frame) { frames--, std::free(frame); }
        auto get_return_object() {
            coroutine_handle<> handle = coroutine_handle<promise_type>::from_promise(*this);
            if constexpr (options & Proxied) return Proxy{handle};
            else return Task(handle);
        }
        Awaiter<(options & Lazy) != 0> initial_suspend() { return {}; }
        using Final = Awaiter<(options & Lingers) != 0>;
        Final last;
        decltype(auto) final_suspend() noexcept {
            if constexpr (options & FinalReference) return (last);
            else return Final{};
        }
        void return_void() {}
    };
};

template <int options> Task<options> only_throws(Tracked parameter, int steps) {
    for (Tracked local;; parameter.clear()) {
        co_await Awaiter<true>{};
        if (--steps == 0) throw 1;
    }
}

template <int options> Task<options> may_throw(Tracked parameter, bool throws) {
    Tracked local;
    co_await Awaiter<true>{};
    parameter.clear();
    if (throws) throw 1;
}

template <int options> Task<options> never_waits(Tracked parameter, bool throws) {
    Tracked local;
    if (throws) throw 1;
    co_return;
}

// Starts a coroutine, resumes it at most `limit` times, and destroys it if it is still there.
template <class Start> void run(int limit, Start start) {
    const char *where = __PRETTY_FUNCTION__;
    coroutine_handle<> handle;
    try {
        handle = start().handle;
        while (limit-- && frames && !handle.done()) handle.resume();
    } catch (int) {
        check(!handle || handle.done(), "it is not done after an exception", where);
    }
    if (frames) handle.destroy();
    check(alive == 0, alive > 0 ? "a destructor did not run" : "a destructor ran twice", where);
    check(frames == 0, "the frame was not freed once", where);
}

template <int options> void run_all() {
    for (int limit = 0; limit < 5; limit++) {
        run(limit, [] { return only_throws<options>({}, 2); });
        for (int throws = 0; throws < 2; throws++) {
            run(limit, [=] { return may_throw<options>({}, throws); });
            run(limit, [=] { return never_waits<options>({}, throws); });
        }
    }
    if constexpr (options + 1 < Options) run_all<options + 1>();
}

int main() { run_all<0>(); }
