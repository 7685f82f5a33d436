/* Numeric loops in plain C. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "harness.h"

/* Element by element */

KERNEL void axpy(int n, float a, const float *x, float *y) {
    for (int i = 0; i < n; i++)
        y[i] += a * x[i];
}

KERNEL void triad(size_t n, double *restrict a, const double *restrict b, const double *restrict c, double scale) {
    for (size_t i = 0; i < n; i++)
        a[i] = b[i] + scale * c[i];
}

KERNEL void add_unsigned_counter(unsigned n, int *sum, const int *a, const int *b) {
    for (unsigned i = 0; i < n; i++)
        sum[i] = a[i] + b[i];
}

KERNEL void xor_pointers(uint8_t *to, const uint8_t *from, const uint8_t *key, size_t n) {
    while (n--)
        *to++ = *from++ ^ *key++;
}

KERNEL void polynomial(int n, double *y, const double *x) {
    for (int i = 0; i < n; i++)
        y[i] = ((0.25 * x[i] - 1.5) * x[i] + 2.0) * x[i] + 7.0;
}

KERNEL void hypotenuse(int n, float *length, const float *x, const float *y) {
    for (int i = 0; i < n; i++)
        length[i] = sqrtf(x[i] * x[i] + y[i] * y[i]);
}

KERNEL void ramp(int n, float *y, float start, float step) {
    for (int i = 0; i < n; i++)
        y[i] = start + i * step;
}

KERNEL void divide_by_constant(int n, int *quotient, const int *x) {
    for (int i = 0; i < n; i++)
        quotient[i] = x[i] / 10;
}

/* Mixed widths and saturation */

KERNEL void samples_to_float(int n, float *out, const int16_t *samples) {
    for (int i = 0; i < n; i++)
        out[i] = samples[i] / 32768.0f;
}

KERNEL void brighten(int n, uint8_t *out, const uint8_t *in, uint8_t amount) {
    for (int i = 0; i < n; i++) {
        int value = in[i] + amount;
        out[i] = value > 255 ? 255 : value;
    }
}

KERNEL void mix_samples(int n, int16_t *out, const int16_t *a, const int16_t *b) {
    for (int i = 0; i < n; i++) {
        int sum = a[i] + b[i];
        if (sum > INT16_MAX)
            sum = INT16_MAX;
        else if (sum < INT16_MIN)
            sum = INT16_MIN;
        out[i] = (int16_t)sum;
    }
}

KERNEL void blend(int n, uint8_t *out, const uint8_t *front, const uint8_t *back, uint8_t alpha) {
    for (int i = 0; i < n; i++)
        out[i] = (front[i] * alpha + back[i] * (255 - alpha)) >> 8;
}

/* Conditions */

KERNEL void clamp(int n, float *out, const float *in, float low, float high) {
    for (int i = 0; i < n; i++)
        out[i] = in[i] < low ? low : in[i] > high ? high : in[i];
}

KERNEL void conditional_store(int n, int *out, const int *in, int threshold) {
    for (int i = 0; i < n; i++)
        if (in[i] > threshold)
            out[i] = in[i];
}

KERNEL void to_upper(size_t n, char *out, const char *in) {
    for (size_t i = 0; i < n; i++)
        out[i] = in[i] >= 'a' && in[i] <= 'z' ? in[i] - 'a' + 'A' : in[i];
}

/* Reductions */

KERNEL long sum_ints(int n, const int *x) {
    long sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i];
    return sum;
}

KERNEL int conditional_sum(int n, const int *x, int threshold) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        if (x[i] > threshold)
            sum += x[i];
    return sum;
}

KERNEL double sum_doubles(int n, const double *x) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i];
    return sum;
}

KERNEL float dot_reassociated(int n, const float *x, const float *y) {
#pragma clang fp reassociate(on)
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

KERNEL int dot_bytes(int n, const int8_t *x, const int8_t *y) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

KERNEL unsigned absolute_differences(int n, const uint8_t *a, const uint8_t *b) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++)
        sum += abs(a[i] - b[i]);
    return sum;
}

KERNEL int spread(int n, const int *x) {
    int least = x[0], most = x[0];
    for (int i = 1; i < n; i++) {
        if (x[i] < least)
            least = x[i];
        if (x[i] > most)
            most = x[i];
    }
    return most - least;
}

KERNEL int index_of_max(int n, const float *x) {
    int best = 0;
    for (int i = 1; i < n; i++)
        if (x[i] > x[best])
            best = i;
    return best;
}

KERNEL bool any_outside(int n, const int *x, int limit) {
    bool found = false;
    for (int i = 0; i < n; i++)
        if (x[i] < -limit || x[i] > limit)
            found = true;
    return found;
}

/* Stencils */

KERNEL void blur_bytes(int n, uint8_t *out, const uint8_t *in) {
    for (int i = 1; i < n - 1; i++)
        out[i] = (in[i - 1] + 2 * in[i] + in[i + 1] + 2) >> 2;
}

KERNEL void box_blur(int width, int height, uint8_t *out, const uint8_t *in) {
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++) {
            int sum = 0;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    sum += in[(y + dy) * width + x + dx];
            out[y * width + x] = sum / 9;
        }
}

KERNEL void jacobi(int rows, int columns, double next[rows][columns], const double grid[rows][columns]) {
    for (int i = 1; i < rows - 1; i++)
        for (int j = 1; j < columns - 1; j++)
            next[i][j] = 0.25 * (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]);
}

KERNEL void filter(int n, float *out, const float *in, const float taps[5]) {
    for (int i = 0; i + 5 <= n; i++) {
        float sum = 0;
        for (int k = 0; k < 5; k++)
            sum += taps[k] * in[i + k];
        out[i] = sum;
    }
}

/* Matrices */

KERNEL void multiply_ikj(int n, double *c, const double *a, const double *b) {
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL void multiply_ijk(int n, float *c, const float *a, const float *b) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

KERNEL void matrix_times_vector(int out[ORDER], const int matrix[ORDER][ORDER], const int vector[ORDER]) {
    for (int i = 0; i < ORDER; i++) {
        int sum = 0;
        for (int j = 0; j < ORDER; j++)
            sum += matrix[i][j] * vector[j];
        out[i] = sum;
    }
}

KERNEL void transpose(int rows, int columns, float *out, const float *in) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            out[j * rows + i] = in[i * columns + j];
}

/* Other orders of access */

KERNEL void reverse(int n, int *out, const int *in) {
    for (int i = 0; i < n; i++)
        out[i] = in[n - 1 - i];
}

KERNEL void rgb_to_grey(int n, uint8_t *grey, const uint8_t *rgb) {
    for (int i = 0; i < n; i++)
        grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

struct complex {
    float re, im;
};

KERNEL void complex_multiply(int n, struct complex *out, const struct complex *a, const struct complex *b) {
    for (int i = 0; i < n; i++) {
        float re = a[i].re * b[i].re - a[i].im * b[i].im;
        float im = a[i].re * b[i].im + a[i].im * b[i].re;
        out[i].re = re;
        out[i].im = im;
    }
}

KERNEL void histogram(int n, int *counts, const uint8_t *bytes) {
    for (int i = 0; i < n; i++)
        counts[bytes[i]]++;
}

KERNEL void prefix_sum(int n, int *out, const int *in) {
    out[0] = in[0];
    for (int i = 1; i < n; i++)
        out[i] = out[i - 1] + in[i];
}

enum { CAPACITY = 3 * LENGTH };

/* Declares three arrays of random whole numbers, on which floating-point sums are exact in any order. */
#define ARRAYS(type, name, low, high)                         \
    type *name[3];                                            \
    for (int which = 0; which < 3; which++) {                 \
        name[which] = malloc(CAPACITY * sizeof(type));        \
        escape(name[which]);                                  \
        for (int i = 0; i < CAPACITY; i++)                    \
            name[which][i] = (type)random_between(low, high); \
    }

#define REPEAT(name, output) \
    for (bool go = start_kernel("c/" name, output, CAPACITY * sizeof *output); go; go = call_again())
#define MEASURE(kernel, output, ...) REPEAT(#kernel, output) kernel(__VA_ARGS__)
#define MEASURE_RESULT(kernel, ...) REPEAT(#kernel, doubles[0]) doubles[0][0] = 0.5 + kernel(__VA_ARGS__)

void measure_c(void) {
    ARRAYS(uint8_t, bytes, 0, 255)
    ARRAYS(char, text, ' ', '~')
    ARRAYS(int16_t, shorts, INT16_MIN, INT16_MAX)
    ARRAYS(int, ints, -1000, 1000)
    ARRAYS(float, floats, -50, 50)
    ARRAYS(double, doubles, -50, 50)

    MEASURE(axpy, floats[0], LENGTH, 0.5f, floats[1], floats[0]);
    MEASURE(triad, doubles[0], LENGTH, doubles[0], doubles[1], doubles[2], 3.0);
    MEASURE(add_unsigned_counter, ints[0], LENGTH, ints[0], ints[1], ints[2]);
    MEASURE(xor_pointers, bytes[0], bytes[0], bytes[1], bytes[2], LENGTH);
    MEASURE(polynomial, doubles[0], LENGTH, doubles[0], doubles[1]);
    MEASURE(hypotenuse, floats[0], LENGTH, floats[0], floats[1], floats[2]);
    MEASURE(ramp, floats[0], LENGTH, floats[0], 1.0f, 0.1f);
    MEASURE(divide_by_constant, ints[0], LENGTH, ints[0], ints[1]);
    MEASURE(samples_to_float, floats[0], LENGTH, floats[0], shorts[1]);
    MEASURE(brighten, bytes[0], LENGTH, bytes[0], bytes[1], 40);
    MEASURE(mix_samples, shorts[0], LENGTH, shorts[0], shorts[1], shorts[2]);
    MEASURE(blend, bytes[0], LENGTH, bytes[0], bytes[1], bytes[2], 100);
    MEASURE(clamp, floats[0], LENGTH, floats[0], floats[1], -20.0f, 20.0f);
    MEASURE(conditional_store, ints[0], LENGTH, ints[0], ints[1], 0);
    MEASURE(to_upper, text[0], LENGTH, text[0], text[1]);
    MEASURE_RESULT(sum_ints, LENGTH, ints[1]);
    MEASURE_RESULT(conditional_sum, LENGTH, ints[1], 100);
    MEASURE_RESULT(sum_doubles, LENGTH, doubles[1]);
    MEASURE_RESULT(dot_reassociated, LENGTH, floats[1], floats[2]);
    MEASURE_RESULT(dot_bytes, LENGTH, (int8_t *)bytes[1], (int8_t *)bytes[2]);
    MEASURE_RESULT(absolute_differences, LENGTH, bytes[1], bytes[2]);
    MEASURE_RESULT(spread, LENGTH, ints[1]);
    MEASURE_RESULT(index_of_max, LENGTH, floats[1]);
    MEASURE_RESULT(any_outside, LENGTH, ints[1], 995);
    MEASURE(blur_bytes, bytes[0], LENGTH, bytes[0], bytes[1]);
    MEASURE(box_blur, bytes[0], WIDTH, HEIGHT, bytes[0], bytes[1]);
    MEASURE(jacobi, doubles[0], HEIGHT, WIDTH, (void *)doubles[0], (void *)doubles[1]);
    MEASURE(filter, floats[0], LENGTH, floats[0], floats[1], floats[2]);
    MEASURE(multiply_ikj, doubles[0], ORDER, doubles[0], doubles[1], doubles[2]);
    MEASURE(multiply_ijk, floats[0], ORDER, floats[0], floats[1], floats[2]);
    MEASURE(matrix_times_vector, ints[0], ints[0], (void *)ints[1], ints[2]);
    MEASURE(transpose, floats[0], HEIGHT, WIDTH, floats[0], floats[1]);
    MEASURE(reverse, ints[0], LENGTH, ints[0], ints[1]);
    MEASURE(rgb_to_grey, bytes[0], LENGTH, bytes[0], bytes[1]);
    MEASURE(complex_multiply, floats[0], LENGTH, (void *)floats[0], (void *)floats[1], (void *)floats[2]);
    MEASURE(histogram, ints[0], LENGTH, ints[0], bytes[1]);
    MEASURE(prefix_sum, ints[0], LENGTH, ints[0], ints[1]);
}
