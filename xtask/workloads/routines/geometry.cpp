// Small vectors and matrices, and coroutines.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <coroutine>
#include <utility>
#include <vector>

#include "routine.h"

namespace {

float unit(uint32_t word) { return float(word & 0xffff) / 65536.0f; }

struct Vec3 {
    float x, y, z;
    Vec3 operator+(Vec3 other) const { return {x + other.x, y + other.y, z + other.z}; }
    Vec3 operator-(Vec3 other) const { return {x - other.x, y - other.y, z - other.z}; }
    Vec3 operator*(float scale) const { return {x * scale, y * scale, z * scale}; }
    float dot(Vec3 other) const { return x * other.x + y * other.y + z * other.z; }
};

using Vec4 = std::array<float, 4>;
using Mat4 = std::array<Vec4, 4>;

Mat4 operator*(const Mat4 &a, const Mat4 &b) {
    Mat4 product{};
    for (int row = 0; row < 4; ++row)
        for (int column = 0; column < 4; ++column)
            for (int k = 0; k < 4; ++k)
                product[row][column] += a[row][k] * b[k][column];
    return product;
}

struct Quaternion {
    double w, x, y, z;
    Quaternion operator*(const Quaternion &o) const {
        return {w * o.w - x * o.x - y * o.y - z * o.z, w * o.x + x * o.w + y * o.z - z * o.y,
                w * o.y - x * o.z + y * o.w + z * o.x, w * o.z + x * o.y - y * o.x + z * o.w};
    }
};

struct Box {
    int left, top, right, bottom;
    void include(const Box &other) {
        left = std::min(left, other.left), top = std::min(top, other.top);
        right = std::max(right, other.right), bottom = std::max(bottom, other.bottom);
    }
};

struct Particle {
    double position[2], velocity[2];
};

template <class T> class Generator {
public:
    struct promise_type {
        T value;
        Generator get_return_object() { return Generator(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(T next) { return value = next, std::suspend_always{}; }
        void return_void() {}
        void unhandled_exception() { throw; }
    };
    using Handle = std::coroutine_handle<promise_type>;

    Generator(Generator &&other) : handle(std::exchange(other.handle, {})) {}
    ~Generator() {
        if (handle)
            handle.destroy();
    }
    bool next() { return handle.resume(), !handle.done(); }
    T value() const { return handle.promise().value; }

private:
    explicit Generator(Handle handle) : handle(handle) {}
    Handle handle;
};

Generator<uint32_t> bytes_of(uint32_t word) {
    for (int shift = 0; shift < 32; shift += 8)
        co_yield word >> shift & 255;
}

Generator<uint32_t> each(const uint32_t *data, size_t count) {
    for (size_t i = 0; i < count; ++i)
        co_yield data[i];
}

Generator<uint64_t> running_sums(Generator<uint32_t> source) {
    for (uint64_t sum = 0; source.next();)
        co_yield sum += source.value();
}

} // namespace

ROUTINE(ray_hits_sphere) {
    Vec3 centre{0.5f, 0.5f, 2.0f}, shade{};
    for (size_t i = 0; i < count; ++i) {
        Vec3 direction{unit(data[i]), unit(data[i] >> 16), 1.0f};
        float along = direction.dot(centre) / direction.dot(direction);
        Vec3 miss = centre - direction * along;
        if (miss.dot(miss) < 2.0f)
            shade = shade + miss * 0.25f;
    }
    return uint64_t(std::abs(shade.x + shade.y + shade.z) * 16);
}

ROUTINE(matrix_chain) {
    Mat4 product{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    for (size_t i = 0; i + 4 <= count; i += 4) {
        Mat4 step;
        for (int row = 0; row < 4; ++row) {
            float share = unit(data[i + row]) / 2;
            step[row] = {share, 0.5f - share, 0.25f, 0.25f};
        }
        product = product * step;
    }
    return uint64_t(product[1][0] * 1e6f);
}

ROUTINE(quaternion_product) {
    Quaternion turn{1, 0, 0, 0};
    for (size_t i = 0; i < count; ++i) {
        double angle = unit(data[i]) * 0.01;
        turn = turn * Quaternion{1 - angle * angle, angle, -angle, 0.001};
    }
    return uint64_t(std::abs(turn.w + turn.x + turn.y + turn.z) * 1e6);
}

ROUTINE(complex_polynomial) {
    std::complex<double> sum, at(0.6, 0.7);
    for (size_t i = 0; i < count; ++i)
        sum = sum * at + std::complex<double>(unit(data[i]), unit(data[i] >> 16));
    return uint64_t(std::norm(sum) * 1e6);
}

ROUTINE(bounding_box) {
    Box all{1 << 20, 1 << 20, 0, 0};
    for (size_t i = 0; i + 1 < count; i += 2) {
        int x = data[i] >> 14, y = data[i + 1] >> 14;
        all.include({x, y, x + int(data[i] & 63), y + int(data[i + 1] & 63)});
    }
    return uint64_t(all.right - all.left) * (all.bottom - all.top);
}

ROUTINE(bouncing_particles) {
    std::vector<Particle> particles;
    for (size_t i = 0; i < count / 32; ++i)
        particles.push_back({{unit(data[i]), 1}, {unit(data[i] >> 16), 0}});
    for (int step = 0; step < 32; ++step)
        for (Particle &particle : particles) {
            particle.velocity[1] -= 0.1;
            for (int axis = 0; axis < 2; ++axis)
                particle.position[axis] += particle.velocity[axis] * 0.1;
            if (particle.position[1] < 0)
                particle.velocity[1] = std::abs(particle.velocity[1]) * 0.9;
        }
    return uint64_t(std::abs(particles.back().position[0] + particles.front().position[1]) * 1e6);
}

ROUTINE(short_lived_generator) {
    uint64_t total = 0;
    for (size_t i = 0; i < count / 4; ++i)
        for (auto bytes = bytes_of(data[i]); bytes.next();)
            total += bytes.value();
    return total;
}

ROUTINE(chained_generators) {
    uint64_t mixed = 0;
    for (auto sums = running_sums(each(data, count)); sums.next();)
        mixed ^= sums.value();
    return mixed;
}
