// Numeric loops over std::vector.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "harness.h"

using std::vector;

KERNEL void offset_range_for(vector<float> &values, float offset) {
    for (float &value : values)
        value += offset;
}

KERNEL void add_indexed(vector<double> &sum, const vector<double> &a, const vector<double> &b) {
    for (size_t i = 0; i < sum.size(); ++i)
        sum[i] = a[i] + b[i];
}

KERNEL void axpy_int_index(vector<int> &y, const vector<int> &x, int a) {
    for (int i = 0; i < static_cast<int>(y.size()); ++i)
        y[i] += a * x[i];
}

// A byte may be part of the vector itself, so size() and the data pointer must be read in every iteration.
KERNEL void invert_bytes_indexed(vector<uint8_t> &out, const vector<uint8_t> &in) {
    for (size_t i = 0; i < in.size(); ++i)
        out[i] = 255 - in[i];
}

KERNEL void transform_product(vector<float> &out, const vector<float> &a, const vector<float> &b) {
    std::transform(a.begin(), a.end(), b.begin(), out.begin(), [](float x, float y) { return x * y + 1.0f; });
}

KERNEL void transform_clamp(vector<uint8_t> &out, const vector<int> &in) {
    std::transform(in.begin(), in.end(), out.begin(), [](int x) { return std::clamp(x, 0, 255); });
}

KERNEL void relu(vector<float> &out, const vector<float> &in) {
    for (size_t i = 0; i < in.size(); ++i)
        out[i] = std::max(in[i], 0.0f);
}

KERNEL void iota(vector<int> &out, int first) {
    std::iota(out.begin(), out.end(), first);
}

KERNEL void fill(vector<double> &out, double value) {
    std::fill(out.begin(), out.end(), value);
}

KERNEL void reverse_in_place(vector<int> &values) {
    std::reverse(values.begin(), values.end());
}

KERNEL void adjacent_difference(vector<int> &out, const vector<int> &in) {
    std::adjacent_difference(in.begin(), in.end(), out.begin());
}

KERNEL int accumulate(const vector<int> &values) {
    return std::accumulate(values.begin(), values.end(), 0);
}

KERNEL int64_t inner_product(const vector<int> &a, const vector<int> &b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), int64_t{0});
}

KERNEL ptrdiff_t count_if(const vector<float> &values, float limit) {
    return std::count_if(values.begin(), values.end(), [=](float value) { return value < limit; });
}

KERNEL int max_range_for(const vector<int> &values) {
    int most = values.front();
    for (int value : values)
        most = std::max(most, value);
    return most;
}

using Matrix = vector<vector<float>>;

KERNEL void row_times_matrix(vector<float> &out, const vector<float> &row, const Matrix &matrix) {
    for (size_t k = 0; k < matrix.size(); ++k)
        for (size_t j = 0; j < matrix[k].size(); ++j)
            out[j] += row[k] * matrix[k][j];
}

template <typename T> static vector<T> random_vector(int low, int high, size_t length = LENGTH) {
    vector<T> values(length);
    for (T &value : values)
        value = static_cast<T>(random_between(low, high));
    return values;
}

#define REPEAT(name, output) \
    for (bool go = start_kernel("cpp/" name, output.data(), output.size() * sizeof output[0]); go; go = call_again())
#define MEASURE(kernel, output, ...) REPEAT(#kernel, output) ::kernel(output __VA_OPT__(, ) __VA_ARGS__)
#define MEASURE_RESULT(kernel, ...) REPEAT(#kernel, result) result[0] = ::kernel(__VA_ARGS__)

void measure_cpp() {
    vector bytes{random_vector<uint8_t>(0, 255), random_vector<uint8_t>(0, 255)};
    vector<vector<int>> ints;
    vector<vector<float>> floats;
    vector<vector<double>> doubles;
    for (int i = 0; i < 3; ++i) {
        ints.push_back(random_vector<int>(-500, 500));
        floats.push_back(random_vector<float>(-50, 50));
        doubles.push_back(random_vector<double>(-50, 50));
    }
    Matrix matrix(HEIGHT, random_vector<float>(-50, 50, WIDTH));
    vector<double> result{0.5};
    escape(&ints);
    escape(&floats);

    MEASURE(offset_range_for, floats[0], 0.25f);
    MEASURE(add_indexed, doubles[0], doubles[1], doubles[2]);
    MEASURE(axpy_int_index, ints[0], ints[1], 3);
    MEASURE(invert_bytes_indexed, bytes[0], bytes[1]);
    MEASURE(transform_product, floats[0], floats[1], floats[2]);
    MEASURE(transform_clamp, bytes[0], ints[1]);
    MEASURE(relu, floats[0], floats[1]);
    MEASURE(iota, ints[0], 7);
    MEASURE(fill, doubles[0], 1.5);
    MEASURE(reverse_in_place, ints[0]);
    MEASURE(adjacent_difference, ints[0], ints[1]);
    MEASURE_RESULT(accumulate, ints[1]);
    MEASURE_RESULT(inner_product, ints[1], ints[2]);
    MEASURE_RESULT(count_if, floats[1], 10.0f);
    MEASURE_RESULT(max_range_for, ints[1]);
    MEASURE(row_times_matrix, floats[0], floats[1], matrix);
}
