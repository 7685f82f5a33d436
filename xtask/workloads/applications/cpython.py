"""Workloads for the Python interpreter. The argument names one, and its result is printed."""

import math
import sys


def randoms(count, limit, state=12345):
    for _ in range(count):
        state = (state * 1103515245 + 12345) % 2**31
        yield (state >> 8) % limit


def words(count):
    syllables = ["ka", "lo", "mi", "ren", "to", "Sha", "ü", "dor"]
    return ["".join(syllables[n >> shift & 7] for shift in range(0, 6 + n % 3 * 3, 3)) for n in randoms(count, 4096)]


def calls():
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    def scale(value, *extra, factor=2, **options):
        return value * factor + len(extra) + len(options)

    return fibonacci(28) + sum(scale(i, 1, factor=3, exact=True) for i in range(150_000))


def objects():
    class Point:
        def __init__(self, x, y):
            self.x, self.y = x, y

        def __add__(self, other):
            return Point(self.x + other.x, self.y + other.y)

        @property
        def size(self):
            if self.x % 16 == 0:
                raise ValueError(self.x)
            return abs(self.x) + abs(self.y)

    point, total = Point(0, 0), 0
    for i in range(200_000):
        point += Point(i % 7, -1)
        try:
            total += point.size
        except ValueError:
            total -= 1
    return total


def dicts():
    keys, total = words(4000), 0
    for _ in range(60):
        counts = {}
        for key in keys:
            counts[key] = counts.get(key, 0) + 1
        squares = {i: i * i for i in range(4000)}
        total += len(counts) + len(set(squares) & set(squares.values())) + len({**counts, **squares})
    return total


def strings():
    text, total = " ".join(words(4000)), 0
    plain = text.replace("ü", "u")
    for _ in range(60):
        for sample in text, plain:
            total += len(sample.upper().split()) + sample.count("a") + sample.find("dordordordorx")
            total += len(sample.encode().decode().replace("ka", "x")) + len(sample.encode("utf-16")) + len(sample[::-1])
        total += len(",".join(f"{i:5d}:{word!r}" for i, word in enumerate(plain[:5000].split())))
    return total


def floats():
    bodies = [[float(i), i * 0.5, 0.0, 0.1 * i] for i in range(6)]
    for _ in range(7000):
        for a in bodies:
            for b in bodies:
                dx, dy = b[0] - a[0], b[1] - a[1]
                pull = 0.01 / (math.sqrt(dx * dx + dy * dy) + 1.0) ** 3
                a[2] += dx * pull
                a[3] += dy * pull
            a[0] += a[2] * 0.01
            a[1] += a[3] * 0.01
    return sum(float(repr(i / 7)) for i in range(20_000)), round(bodies[0][0], 6)


def integers():
    modulus = 2**1279 - 1
    powers = sum(pow(base, modulus - 2, modulus) for base in range(2, 10))
    return (powers + math.factorial(20_000) // 3**2000 + sum(len(str(7**n)) for n in range(2000))) % 10**18


def generators():
    def walk(depth):
        if depth == 0:
            yield 1
        else:
            yield from walk(depth - 1)
            yield from walk(depth - 1)

    pairs = zip(range(500_000), map(abs, range(-500_000, 0)))
    return sum(walk(17)) + sum(a ^ b for a, b in pairs if a & 1)


def sort():
    import heapq

    numbers, names = list(randoms(50_000, 10**6)), words(10_000)
    for _ in range(4):
        result = sorted(numbers)[99], sorted(zip(names, numbers))[99], sorted(names, key=len)[99]
    return result, heapq.nsmallest(10_000, numbers)[-1]


def regex():
    import re

    text = " ".join(words(4000))
    patterns = [r"\b(\w+?)(ka|lo)\b", r"[A-Z][a-z]+\s+mi", r"(?i)sha\w*dor", r"(\w\w)\1"]
    return sum(len(re.findall(pattern, text)) + len(re.sub(pattern, "-", text)) for pattern in patterns * 15)


def json():
    import json

    records = [{"name": name, "id": i, "tags": [i / 4, None, True]} for i, name in enumerate(words(2000))]
    return sum(len(json.loads(json.dumps(records))) for _ in range(35))


def compile_source():
    import ast

    with open(ast.__file__, encoding="utf-8") as file:
        source = file.read()
    return sum(len(compile(source, "ast.py", "exec").co_code) for _ in range(8))


print(ascii({**globals(), "compile": compile_source}[sys.argv[1]]()))
