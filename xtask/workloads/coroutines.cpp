// C++20 coroutines as programs use them: generators, tasks, exceptions, custom allocation and threads.
// Build with -std=c++20 -pthread. What it prints does not depend on the optimization level.

#include <coroutine>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>

using std::coroutine_handle, std::suspend_always, std::suspend_never;

struct Failure {
    int code;
};

// Says when it is made and destroyed.
struct Noisy {
    const char *name;
    explicit Noisy(const char *name) : name(name) { std::printf(" +%s", name); }
    Noisy(const Noisy &other) : name(other.name) { std::printf(" =%s", name); }
    ~Noisy() { std::printf(" -%s", name); }
};

template <class Promise> struct Owner {
    using promise_type = Promise;
    coroutine_handle<Promise> handle;
    Owner(coroutine_handle<Promise> handle) : handle(handle) {}
    Owner(Owner &&other) : handle(other.handle) { other.handle = nullptr; }
    ~Owner() {
        if (handle) handle.destroy();
    }
    bool next() {
        handle.resume();
        return !handle.done();
    }
    long value() const { return handle.promise().value; }
};

template <class Self> struct Yielding {
    long value = 0;
    Owner<Self> get_return_object() { return coroutine_handle<Self>::from_promise(static_cast<Self &>(*this)); }
    suspend_always initial_suspend() { return {}; }
    suspend_always final_suspend() noexcept { return {}; }
    suspend_always yield_value(long next) {
        value = next;
        return {};
    }
    void return_void() {}
    void unhandled_exception() { throw; }
};

struct GeneratorPromise : Yielding<GeneratorPromise> {};
using Generator = Owner<GeneratorPromise>;

template <class Promise> void drain(Owner<Promise> generator) {
    while (generator.next()) std::printf(" %ld", generator.value());
}

Generator fibonacci(int count) {
    for (long a = 0, b = 1; count--; b += a, a = b - a) co_yield a;
}

Generator evens(Generator source) {
    while (source.next())
        if (source.value() % 2 == 0) co_yield source.value();
}

// Large enough to be passed in memory.
struct Row {
    long cells[6];
};

Generator cells(Row row, double scale) {
    for (long &cell : row.cells) co_yield long(cell * scale);
}

void generators() {
    drain(evens(fibonacci(20)));
    drain(cells({1, 2, 3, 4, 5, 6}, 2.5));
    int step = 7;
    auto multiples = [&step](int count) -> Generator {
        for (int i = 1; i <= count; i++) co_yield i * step++;
    };
    drain(multiples(3));
}

Generator scopes(Noisy parameter) {
    Noisy outer("outer");
    co_yield 1;
    {
        Noisy first("first");
        co_yield 2;
    }
    for (int i = 0; i < 2; i++) {
        Noisy second("second");
        co_yield (Noisy("temporary"), 3);
    }
}

void destruction() {
    for (int steps = 0; steps < 6; steps++) {
        std::printf("\n  after %d:", steps);
        Generator generator = scopes(Noisy("parameter"));
        for (int i = 0; i < steps; i++) generator.next();
    }
}

// A lazy task, which hands control to whoever awaits it when it ends.
struct TaskPromise;
struct Task : Owner<TaskPromise> {
    bool await_ready() { return false; }
    coroutine_handle<> await_suspend(coroutine_handle<> waiter);
    long await_resume();
};

struct TaskPromise {
    long value = 0;
    int failure = 0;
    coroutine_handle<> waiter = std::noop_coroutine();
    struct Handover : suspend_always {
        coroutine_handle<> await_suspend(coroutine_handle<TaskPromise> self) noexcept { return self.promise().waiter; }
    };
    Task get_return_object() { return {coroutine_handle<TaskPromise>::from_promise(*this)}; }
    suspend_always initial_suspend() { return {}; }
    Handover final_suspend() noexcept { return {}; }
    void return_value(long result) { value = result; }
    void unhandled_exception() {
        try {
            throw;
        } catch (Failure thrown) {
            failure = thrown.code;
        }
    }
};

coroutine_handle<> Task::await_suspend(coroutine_handle<> waiter) {
    handle.promise().waiter = waiter;
    return handle;
}

long Task::await_resume() {
    if (int code = handle.promise().failure) throw Failure{code};
    return value();
}

void run(Task task) {
    task.handle.resume();
    std::printf(" %ld/%d", task.value(), task.handle.promise().failure);
}

Task identity(long n) { co_return n; }

// Two million transfers, which overflow the stack unless each is a tail call.
Task sum(long count) {
    long total = 0;
    for (long i = 0; i < count; i++) total += co_await identity(i);
    co_return total;
}

Task tree(int depth) { co_return depth ? co_await tree(depth - 1) * 2 + co_await tree(depth - 1) : 1; }

long chain_length = 1000000;

void tasks() {
    run(sum(chain_length));
    run(tree(8));
}

Task fails(int depth) {
    Noisy guard("guard");
    if (depth == 0) throw Failure{42};
    co_return co_await fails(depth - 1) + 1;
}

struct Refuses : suspend_always {
    bool await_suspend(coroutine_handle<>) { throw Failure{7}; }
};

Task recovers() {
    long caught = 0;
    try {
        co_await fails(2);
    } catch (Failure failure) {
        caught = failure.code;
    }
    try {
        co_await Refuses{};
    } catch (Failure &failure) {
        caught += failure.code;
    }
    co_return caught + co_await identity(100);
}

Generator gives_up() {
    Noisy local("local");
    co_yield 1;
    throw Failure{3};
}

struct StillbornPromise : Yielding<StillbornPromise> {
    Noisy member{"promise"};
    suspend_always initial_suspend() { throw Failure{5}; }
};

Owner<StillbornPromise> stillborn(Noisy) { co_return; }

void exceptions() {
    run(recovers());
    run(fails(1));
    Generator generator = gives_up();
    try {
        while (generator.next()) std::printf(" %ld", generator.value());
    } catch (Failure failure) {
        std::printf(" escaped %d, done %d", failure.code, generator.handle.done());
    }
    try {
        stillborn(Noisy("argument"));
    } catch (Failure failure) {
        std::printf(" never started %d", failure.code);
    }
}

bool out_of_memory;
long bytes_held;

struct alignas(64) AlignedPromise : Yielding<AlignedPromise> {
    static void *operator new(std::size_t size) noexcept {
        if (out_of_memory) return nullptr;
        bytes_held += size;
        return std::aligned_alloc(128, (size + 127) / 128 * 128);
    }
    static void operator delete(void *frame, std::size_t size) {
        bytes_held -= size;
        std::free(frame);
    }
    static Owner<AlignedPromise> get_return_object_on_allocation_failure() { return {nullptr}; }
};

long misalignment(const void *address, std::uintptr_t alignment) {
    volatile auto bits = reinterpret_cast<std::uintptr_t>(address);
    return bits % alignment;
}

Owner<AlignedPromise> aligned() {
    char odd[3] = {1, 2, 3};
    alignas(128) char wide[128] = {4};
    co_yield misalignment(wide, 128);
    co_yield misalignment(odd, 1) + odd[2] + wide[0];
}

void allocation() {
    {
        auto generator = aligned();
        std::printf(" %ld %d", misalignment(&generator.handle.promise(), 64), bytes_held > 0);
        drain(static_cast<decltype(generator) &&>(generator));
    }
    out_of_memory = true;
    std::printf(" held %ld, made %d", bytes_held, bool(aligned().handle));
}

// Runs at once and frees itself. Its result is converted only when the first call returns.
struct Eager {
    int ticket;
    struct Ticket {
        int number;
        operator Eager() { return {number + 1}; }
    };
    struct promise_type {
        Ticket get_return_object() { return {10}; }
        suspend_never initial_suspend() { return {}; }
        suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
};

thread_local int thread_number;

// The coroutine goes on, and is freed, on another thread before `await_suspend` returns.
struct OnNewThread : suspend_always {
    void await_suspend(coroutine_handle<> self) {
        auto resume = [](void *frame) -> void * {
            static int threads;
            thread_number = ++threads;
            coroutine_handle<>::from_address(frame).resume();
            return nullptr;
        };
        pthread_t thread;
        if (pthread_create(&thread, nullptr, resume, self.address())) std::abort();
        pthread_join(thread, nullptr);
    }
};

struct Declines : suspend_always {
    bool await_suspend(coroutine_handle<>) { return false; }
};

Eager travels(int moves) {
    for (int i = 0; i < moves; i++) {
        std::printf(" %d", thread_number);
        co_await Declines{};
        co_await OnNewThread{};
        std::printf(">%d", thread_number);
    }
}

// Each of its transfers must be a tail call too, though the ramp has work left after suspending.
Eager counts_down() {
    for (long left = chain_length; left > 0; left--) co_await identity(left);
}

void threads() {
    std::printf(" ticket %d", counts_down().ticket);
    std::printf(" ticket %d", travels(3).ticket);
    std::printf(" ticket %d", travels(0).ticket);
}

// An argument shortens the chain of transfers, for a run under valgrind.
int main(int argc, char **argv) {
    if (argc > 1) chain_length = std::atol(argv[1]);
    struct {
        const char *name;
        void (*run)();
    } phases[] = {{"generators", generators}, {"destruction", destruction}, {"tasks", tasks},
                  {"exceptions", exceptions}, {"allocation", allocation},   {"threads", threads}};
    for (auto phase : phases) {
        std::printf("%s:", phase.name);
        phase.run();
        std::printf("\n");
    }
}
