/* Workloads for pixman. The argument names one, and a checksum of its pictures is printed. */
#include <pixman.h>

#include "../workload.h"

enum { WIDTH = 509, HEIGHT = 128 };

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

static pixman_image_t *source, *mask, *canvas;

static pixman_image_t *noise(pixman_format_code_t format) {
    pixman_image_t *image = pixman_image_create_bits(format, WIDTH, HEIGHT, NULL, 0);
    REQUIRE(image);
    uint32_t *words = pixman_image_get_data(image);
    for (int i = 0; i < pixman_image_get_stride(image) / 4 * HEIGHT; i++)
        words[i] = random_below(UINT32_MAX);
    return image;
}

static void draw(int times, pixman_op_t operator, pixman_image_t *from, pixman_image_t *through, pixman_image_t *onto) {
    while (times--)
        pixman_image_composite32(operator, from, through, onto, 0, 0, 0, 0, 0, 0, WIDTH, HEIGHT);
    const uint32_t *words = pixman_image_get_data(onto);
    for (int i = 0; i < pixman_image_get_stride(onto) / 4 * HEIGHT; i += 17)
        mix(words[i]);
}

static void over(void) {
    draw(100, PIXMAN_OP_OVER, source, NULL, canvas);
    draw(100, PIXMAN_OP_OVER, source, mask, canvas);
    draw(100, PIXMAN_OP_OVER, pixman_image_create_solid_fill(&(pixman_color_t){9000, 500, 700, 40000}), mask, canvas);
    draw(100, PIXMAN_OP_OVER, source, NULL, noise(PIXMAN_r5g6b5));
    draw(100, PIXMAN_OP_ADD, mask, NULL, noise(PIXMAN_a8));
}

static void scale(void) {
    pixman_transform_t transform;
    pixman_transform_init_scale(&transform, pixman_double_to_fixed(0.7), pixman_double_to_fixed(0.9));
    pixman_image_set_repeat(source, PIXMAN_REPEAT_PAD);
    for (int times = 60; times > 10; times /= 3) {
        pixman_image_set_transform(source, &transform);
        pixman_image_set_filter(source, PIXMAN_FILTER_NEAREST, NULL, 0);
        draw(times, PIXMAN_OP_SRC, source, NULL, canvas);
        pixman_image_set_filter(source, PIXMAN_FILTER_BILINEAR, NULL, 0);
        draw(times, PIXMAN_OP_OVER, source, NULL, canvas);
        pixman_transform_rotate(&transform, NULL, pixman_double_to_fixed(0.96), pixman_double_to_fixed(0.28));
    }
}

/* Each operator without a mask, with one of alpha, and with one for each component. */
static void each_operator(int times, pixman_op_t first, pixman_op_t last) {
    pixman_image_t *components = noise(PIXMAN_a8r8g8b8), *masks[] = {NULL, mask, components};
    pixman_image_set_component_alpha(components, 1);
    for (pixman_op_t operator = first; operator <= last; operator++)
        for (int i = 0; i < COUNT(masks); i++)
            draw(times, operator, source, masks[i], noise(PIXMAN_a8r8g8b8));
}

static void formats(void) {
    static const pixman_format_code_t all[] = {PIXMAN_x8r8g8b8, PIXMAN_a8b8g8r8, PIXMAN_b8g8r8a8, PIXMAN_r8g8b8,
                                               PIXMAN_r5g6b5,   PIXMAN_a1r5g5b5, PIXMAN_a4r4g4b4, PIXMAN_r3g3b2,
                                               PIXMAN_a8,       PIXMAN_a4,       PIXMAN_a2r10g10b10};
    for (int i = 0; i < COUNT(all); i++) {
        pixman_image_t *image = noise(all[i]);
        int times = PIXMAN_FORMAT_R(all[i]) > 8 ? 10 : 80;
        draw(times, PIXMAN_OP_SRC, image, NULL, canvas);
        draw(times, PIXMAN_OP_SRC, source, NULL, image);
    }
}

static void gradients(void) {
    const pixman_gradient_stop_t stops[] = {
        {0, {65535, 0, 0, 65535}}, {pixman_fixed_1 / 3, {0, 40000, 900, 30000}}, {pixman_fixed_1, {0, 0, 65535, 65535}}};
    pixman_point_fixed_t a = {pixman_int_to_fixed(40), pixman_int_to_fixed(30)}, b = {pixman_int_to_fixed(300), pixman_int_to_fixed(90)};
    pixman_image_t *all[] = {
        pixman_image_create_linear_gradient(&a, &b, stops, COUNT(stops)),
        pixman_image_create_radial_gradient(&a, &b, pixman_int_to_fixed(5), pixman_int_to_fixed(400), stops, COUNT(stops)),
        pixman_image_create_conical_gradient(&b, pixman_int_to_fixed(30), stops, COUNT(stops))};
    for (int i = 0; i < COUNT(all); i++) {
        pixman_image_set_repeat(all[i], PIXMAN_REPEAT_REFLECT);
        draw(i == 2 ? 10 : 40, PIXMAN_OP_SRC, all[i], NULL, canvas);
    }
}

static pixman_point_fixed_t random_point(void) {
    return (pixman_point_fixed_t){(pixman_fixed_t)random_below(WIDTH << 16), (pixman_fixed_t)random_below(HEIGHT << 16)};
}

static void trapezoids(void) {
    for (int round = 0; round < 200; round++) {
        memset(pixman_image_get_data(mask), 0, (size_t)pixman_image_get_stride(mask) * HEIGHT);
        for (int i = 0; i < 25; i++)
            pixman_add_triangles(mask, 0, 0, 1, &(pixman_triangle_t){random_point(), random_point(), random_point()});
        draw(0, PIXMAN_OP_DST, source, NULL, mask);
    }
}

static void regions(void) {
    for (int round = 0; round < 300; round++) {
        pixman_region32_t covered, window;
        pixman_region32_init(&covered);
        for (int i = 0; i < 120; i++) {
            pixman_region32_init_rect(&window, (int)random_below(2000), (int)random_below(2000), random_below(300), random_below(300));
            (i % 3 ? pixman_region32_union : pixman_region32_subtract)(&covered, &covered, &window);
            pixman_region32_translate(&covered, 1, -1);
            mix(pixman_region32_contains_point(&covered, 1000, 1000, NULL));
        }
        mix((uint64_t)pixman_region32_n_rects(&covered));
        pixman_region32_fini(&covered);
    }
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    const char *name = arguments[1];
    source = noise(PIXMAN_a8r8g8b8), mask = noise(PIXMAN_a8), canvas = noise(PIXMAN_a8r8g8b8);
    if (!strcmp(name, "over"))
        over();
    else if (!strcmp(name, "scale"))
        scale();
    else if (!strcmp(name, "operators"))
        each_operator(30, PIXMAN_OP_OVER, PIXMAN_OP_ADD);
    else if (!strcmp(name, "blend"))
        each_operator(4, PIXMAN_OP_MULTIPLY, PIXMAN_OP_EXCLUSION);
    else if (!strcmp(name, "formats"))
        formats();
    else if (!strcmp(name, "gradients"))
        gradients();
    else if (!strcmp(name, "trapezoids"))
        trapezoids();
    else if (!strcmp(name, "regions"))
        regions();
    else
        fail("no such workload", __LINE__);
    report(name);
}
