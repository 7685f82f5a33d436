// Ownership, dynamic dispatch and sum types.
#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <tuple>
#include <variant>
#include <vector>

#include "routine.h"

namespace {

struct Shape {
    virtual ~Shape() = default;
    virtual uint64_t area() const = 0;
};

struct Square final : Shape {
    explicit Square(uint32_t side) : side(side) {}
    uint64_t area() const override { return uint64_t{side} * side; }
    uint32_t side;
};

struct Rectangle : Shape {
    Rectangle(uint32_t width, uint32_t height) : width(width), height(height) {}
    uint64_t area() const override { return uint64_t{width} * height; }
    uint32_t width, height;
};

uint64_t double_area(const Shape &shape) { return 2 * shape.area(); }

struct Tree {
    uint32_t key;
    std::unique_ptr<Tree> left, right;
};

void insert(std::unique_ptr<Tree> &root, uint32_t key) {
    auto *place = &root;
    while (*place)
        place = key < (*place)->key ? &(*place)->left : &(*place)->right;
    *place = std::make_unique<Tree>(Tree{key, nullptr, nullptr});
}

uint64_t depth_sum(const Tree *tree, int depth) {
    return tree ? depth + depth_sum(tree->left.get(), depth + 1) + depth_sum(tree->right.get(), depth + 1) : 0;
}

template <class... Cases> struct Overloaded : Cases... {
    using Cases::operator()...;
};
template <class... Cases> Overloaded(Cases...) -> Overloaded<Cases...>;

struct Move { int dx, dy; };
struct Turn { int quarters; };
struct Reset {};
using Order = std::variant<Move, Turn, Reset>;

Order decode(uint32_t word) {
    if (word % 16 == 0)
        return Reset{};
    if (word % 16 < 4)
        return Turn{int(word >> 4 & 3)};
    return Move{int(word >> 8 & 15) - 7, int(word >> 12 & 15) - 7};
}

std::optional<uint32_t> half(uint32_t value) {
    return value % 2 ? std::nullopt : std::optional(value / 2);
}

void for_each_word(std::span<const uint32_t> words, const std::function<void(uint32_t)> &visit) {
    for (uint32_t word : words)
        visit(word);
}

template <class Action> struct Finally {
    Action action;
    ~Finally() { action(); }
};
template <class Action> Finally(Action) -> Finally<Action>;

class Account {
public:
    void deposit(int64_t amount) {
        if (amount < 0 || amount > 1'000'000)
            throw std::invalid_argument("the amount is out of range");
        balance_ += amount;
    }
    int64_t balance() const { return balance_; }

private:
    int64_t balance_ = 0;
};

} // namespace

ROUTINE(temporary_object) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; ++i) {
        std::unique_ptr<Shape> shape = std::make_unique<Rectangle>(data[i] & 255, data[i] >> 24);
        total += shape->area();
    }
    return total;
}

ROUTINE(object_on_stack) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; ++i)
        total += double_area(Square(data[i] >> 20)) + double_area(Rectangle(data[i] & 63, 3));
    return total;
}

ROUTINE(mixed_shapes) {
    std::vector<std::unique_ptr<Shape>> shapes;
    for (size_t i = 0; i < count / 8; ++i) {
        if (data[i] % 4)
            shapes.push_back(std::make_unique<Square>(data[i] >> 22));
        else
            shapes.push_back(std::make_unique<Rectangle>(data[i] >> 22, 7));
    }
    uint64_t total = 0;
    for (int pass = 0; pass < 8; ++pass)
        for (const auto &shape : shapes)
            total += shape->area();
    return total;
}

ROUTINE(owned_tree) {
    std::unique_ptr<Tree> root;
    for (size_t i = 0; i < count / 8; ++i)
        insert(root, data[i]);
    return depth_sum(root.get(), 1);
}

ROUTINE(shared_copies) {
    auto settings = std::make_shared<std::pair<uint32_t, uint32_t>>(data[0] | 1, data[1]);
    auto apply = [](std::shared_ptr<std::pair<uint32_t, uint32_t>> with, uint32_t x) { return x * with->first + with->second; };
    uint64_t total = 0;
    for (size_t i = 0; i < count; ++i)
        total += apply(settings, data[i]);
    return total;
}

ROUTINE(function_callback) {
    uint64_t total = 0;
    for_each_word({data, count}, [&](uint32_t word) { total += word >> 7; });
    return total;
}

ROUTINE(function_pipeline) {
    std::vector<std::function<uint32_t(uint32_t)>> stages;
    stages.emplace_back([key = data[0]](uint32_t x) { return x ^ key; });
    stages.emplace_back([](uint32_t x) { return x * 2654435761u; });
    stages.emplace_back([shift = data[1] % 7 + 1](uint32_t x) { return x >> shift; });
    uint64_t total = 0;
    for (size_t i = 0; i < count; ++i) {
        uint32_t value = data[i];
        for (const auto &stage : stages)
            value = stage(value);
        total += value;
    }
    return total;
}

ROUTINE(variant_visit) {
    int x = 0, y = 0, heading = 0, resets = 0;
    for (size_t i = 0; i < count; ++i)
        std::visit(Overloaded{[&](Move move) { x += move.dx, y += move.dy; },
                              [&](Turn turn) { heading = (heading + turn.quarters) % 4; },
                              [&](Reset) { resets += x + y, x = y = 0; }},
                   decode(data[i]));
    return resets * 1000 + x * 10 + y + heading;
}

ROUTINE(optional_chain) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; ++i)
        if (auto once = half(data[i]))
            total += half(*once).value_or(1);
    return total;
}

ROUTINE(any_round_trip) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; ++i) {
        std::any boxed = data[i];
        total += std::any_cast<uint32_t>(boxed);
    }
    return total;
}

ROUTINE(tuple_order) {
    auto fields = [](uint32_t word) { return std::tuple(word & 3, word >> 2 & 15, word >> 16); };
    uint64_t rises = 0;
    for (size_t i = 1; i < count; ++i)
        rises += fields(data[i - 1]) < fields(data[i]);
    return rises;
}

ROUTINE(guarded_deposits) {
    Account account;
    uint64_t attempts = 0;
    for (size_t i = 0; i < count; ++i) {
        Finally note{[&] { ++attempts; }};
        account.deposit(data[i] % 1000);
    }
    return account.balance() + attempts;
}
